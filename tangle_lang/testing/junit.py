"""Writes test results as JUnit XML."""

import re
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tangle_lang.expressions.conditions import MISSING
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.mismatch import as_case, shown
from tangle_lang.testing.results import CaseFailure, CaseResult

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EXTENSION = re.compile(r"\.ya?ml$", re.IGNORECASE)


def junit_xml(batch: Batch) -> str:
    """Render a test batch's results as JUnit XML."""
    root = Element("testsuites", name="tangle-lang")
    for file, results in groupby(batch.results, key=lambda result: result.case.file):
        suite = SubElement(root, "testsuite", name=file)
        suite.extend(_case(result) for result in results)
    for name, error in batch.refusals.values():
        case = SubElement(SubElement(root, "testsuite", name=name), "testcase", name=name)
        case.attrib |= {"classname": _class_name(name), "file": name, "time": "0"}
        entry = SubElement(case, "error", message=f"{error.source.name} has errors")
        entry.text = batch.secrets.hide_text(str(error))
    for group in (root, *root):
        _add_totals(group)
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _class_name(file: str) -> str:
    """Return a test file's JUnit class name, without its suffixes.

    Readers take the part after the last dot for the class, so all would be `yml` or `test`.
    """
    return _EXTENSION.sub("", file).removesuffix(".test")


def _case(result: CaseResult) -> Element:
    """Build the JUnit `testcase` element for a result."""
    file, name, line, *_ = result.case
    case = Element("testcase", name=name, classname=_class_name(file), file=file, line=str(line))
    case.set("time", f"{result.duration:.4f}")
    if result.failures:
        entry = SubElement(case, "failure", message=result.failures[0].message)
        entry.text = "\n".join(_failure_text(file, each) for each in result.failures)
        if (example := result.counterexample) and example.case:
            entry.text += f"\n\n{as_case(example.case)}"
    if remarks := result.missed + result.notes:
        SubElement(case, "system-out").text = "\n".join(remarks)
    return case


def _failure_text(file: str, failure: CaseFailure) -> str:
    """Format a test failure as text, with its place, compared values and help."""
    lines = [f"{file}:{failure.range.line}: {failure.message}"]
    if failure.expected is not MISSING:
        lines += [f"expected: {shown(failure.expected)}", f"actual:   {shown(failure.actual)}"]
    if failure.help:
        lines.append(f"help: {failure.help}")
    return "\n  ".join(lines)


def _add_totals(group: Element) -> None:
    """Set a JUnit element's totals of tests, failures, errors and time."""
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        group.set(total, str(len(group.findall(f".//{tag}"))))
    group.set("time", f"{sum(float(each.attrib['time']) for each in group.iter('testcase')):.4f}")
