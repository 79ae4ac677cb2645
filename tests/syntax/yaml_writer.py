"""Writes random documents in every scalar and collection style, many of them on purpose invalid."""

import json
import random

WORDS = [
    *["a", "key", "on", "yes", "No", "null", "~", "true", "FALSE", "1", "-1", "+1", "1.10", "1e3"],
    *["0x1F", "0o17", "007", "1_000", ".5", "1.", "2027-01-04", "12:30", "two words", "it's"],
    *["https://x.example/a?b=c#d", "what?", "a ? b", "?x", ":tada", "a:b", "a: b", "a #b", "a#b"],
    *["${steps.a.text}", 'steps["a-b"]', "a[].b", "a, b", "-x", "- x", "*x", "&x", "@x", "%x"],
    *["é", "🚀", "\u2028", "\x85", "\xa0x", "\x1b[0m", "tab\there", "\\n", '"q"', "<<", "---", "|"],
    *["-", "#x"],
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.anchors = []

    def document(self):
        pick = self.random.choice
        text = pick(["", "", "---\n", "# head\n", "%YAML 1.2\n---\n"]) + self.block(0, 3)
        text += pick(["\n", "\n", "", "\n...\n", "\n\t\n", "\n  ", "\n      "])
        return pick(["", "", "\ufeff"]) + text.replace("\n", pick(["\n", "\n", "\r\n"]))

    def block(self, indent, depth):
        is_list, lines = self.random.random() < 0.3, []
        for number in range(self.random.randint(1, 3)):
            head = "-" if is_list else self.key(number) + ":"
            lines.append(" " * indent + head + self.value(indent, depth))
            if self.random.random() < 0.1:
                lines.append(self.random.choice(["", "  ", "\t", "# note", " \t# note"]))
        return "\n".join(lines)

    def value(self, indent, depth):
        gap = self.random.choice([" ", " ", " ", "  ", "\t"])
        roll = self.random.random()
        if roll < 0.04 and self.anchors:
            return gap + "*" + self.random.choice(self.anchors)
        if depth and roll < 0.35:
            return "\n" + self.block(indent + self.random.choice([1, 2, 2, 4]), depth - 1)
        if self.random.random() < 0.1:  # The value stands below its key.
            gap = "\n" + " " * (indent + self.random.choice([0, 1, 2])) + gap
        if roll < 0.55:
            return gap + self.block_scalar(indent)
        text = self.flow(indent, depth) if roll < 0.7 else self.scalar(indent)
        if self.random.random() < 0.1:
            self.anchors.append(self.random.choice(["x", "my.anchor", "é"]))
            text = f"&{self.anchors[-1]} {text}"
        return gap + text + self.random.choice(["", "", "", " # why", "\t"])

    def key(self, number):
        word = self.random.choice(WORDS) if self.random.random() < 0.15 else "k"
        word = word.lstrip("&*")  # an anchor's name would run on into the colon
        return self.random.choice([str, str, json.dumps])(f"{word}{number}")

    def scalar(self, indent):
        words = self.random.choices(WORDS, k=self.random.choice([1, 1, 1, 2, 3]))
        fold = "\n" * self.random.randint(1, 2) + " " * (indent + self.random.choice([0, 1, 2, 2]))
        between = self.random.choice([" ", " ", fold])
        style = self.random.choice(["", "", "'", '"', '"'])
        if style == "'":
            words = [word.replace("'", "''") for word in words]
        elif style == '"':
            escape = self.random.random() < 0.5
            words = [json.dumps(word, ensure_ascii=escape)[1:-1] for word in words]
            between = self.random.choice([between, between, "\\" + fold.replace("\n\n", "\n")])
        return style + between.join(words) + style

    def block_scalar(self, indent):
        header = self.random.choice("|>") + self.random.choice(["", "", "-", "+", "2", "2-"])
        lines = [
            " " * (indent + 2) + self.random.choice(["", "", "", " ", "\t"]) + word
            for word in self.random.choices([*WORDS, "", "", "# text"], k=self.random.randint(1, 4))
        ]
        return "\n".join([header + self.random.choice(["", "", " # why", "# tight"]), *lines])

    def flow(self, indent, depth):
        entries = [
            self.flow(indent, depth - 1)
            if depth and self.random.random() < 0.3
            else self.scalar(indent)
            for _ in range(self.random.randint(0, 3))
        ]
        comma = self.random.choice(
            [
                ", ",
                ",",
                ",# tight\n" + " " * (indent + 2),
                ",\n" + " " * (indent + self.random.choice([0, 2, 2])),
            ]
        )
        if self.random.random() < 0.4:
            return f"[{comma.join(entries)}]"
        colon = self.random.choice([": ", ": ", ": ", ":", " : "])
        return "{ " + comma.join(self.key(n) + colon + e for n, e in enumerate(entries)) + " }"
