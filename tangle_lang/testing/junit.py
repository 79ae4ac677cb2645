"""Test results as JUnit XML."""

import re
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tangle_lang.base.redaction import redact
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.expectations import shown
from tangle_lang.testing.suites import CaseResult

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(batch: Batch) -> str:
    root = Element("testsuites", name="tangle-lang")
    for file, results in groupby(batch.results, key=lambda result: result.case.file):
        suite = SubElement(root, "testsuite", name=file)
        suite.extend(_case(result) for result in results)
    for refusal in batch.refusals:
        name = refusal.source.name
        case = SubElement(SubElement(root, "testsuite", name=name), "testcase", name=name)
        case.attrib |= {"classname": name, "file": name, "time": "0"}
        SubElement(case, "error", message="the file has errors").text = str(refusal)
    for group in (root, *root):
        _add_totals(group)
    ElementTree.indent(root)
    text = redact(ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_XML.sub(chr(0xFFFD), text)}\n'


def _case(result: CaseResult) -> Element:
    file, name, line, _ = result.case
    time = f"{result.duration:.4f}"
    case = Element("testcase", name=name, classname=file, file=file, line=str(line), time=time)
    if result.failures:
        SubElement(case, "failure", message=result.failures[0].message).text = "\n".join(
            f"{file}:{each.range.line}: {each.message}\n"
            f"  expected: {shown(each.expected)}\n  actual:   {shown(each.actual)}"
            for each in result.failures
        )
    return case


def _add_totals(group: Element) -> None:
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        group.set(total, str(len(group.findall(f".//{tag}"))))
    group.set("time", f"{sum(float(each.attrib['time']) for each in group.iter('testcase')):.4f}")
