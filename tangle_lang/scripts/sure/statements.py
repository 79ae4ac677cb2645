"""Walks statements in order, to find what each function returns and what holds on the way."""

from collections.abc import Iterable

from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.sure.expressions import Expressions
from tangle_lang.scripts.sure.narrowing import Facts, joined
from tangle_lang.scripts.sure.values import FOREIGN, NEVER, STRING, UNDEFINED, AllocationSite, Value
from tangle_lang.scripts.tree import LOOPS, ScriptNode, parameters_of


class Statements:
    """The abstract interpreter of statements.

    Each method takes the facts before a statement, and returns those after it, or None if the
    statement always returns, throws or jumps.
    """

    def __init__(self, scopes: Scopes) -> None:
        self.expressions = Expressions(scopes, lambda block: self.run(block, {}))
        self._heap = self.expressions.heap
        self._narrowing = self.expressions.narrowing
        self._evaluate = self.expressions.evaluate
        self._returned = NEVER
        self._breaks: dict[ScriptNode, list[Facts]] = {}

    def run_function(self, site: AllocationSite, function: ScriptNode) -> None:
        """Evaluate a function for its arguments so far, and add the results to its site."""
        heap, body = self._heap, function["body"]
        facts: Facts = {}
        for parameter in parameters_of(function):
            given = heap.cell(parameter).value
            value = self.expressions.or_default(given, parameter.get("value"), {})
            facts = self._declare(parameter.get("pattern") or parameter, value, facts)
        self._returned = NEVER
        if body.type == "statement_block":
            last = NEVER if self.run(body, facts) is None else UNDEFINED
        else:  # The grammar reads `=> { a: 1 }` as an object, but it is a block.
            last = self._evaluate(body, facts) | (UNDEFINED if body.type == "object" else NEVER)
        result = self._returned | last
        if "*" in function.tokens:
            heap.escape(result)
            result = FOREIGN
        elif "async" in function.tokens:
            result = heap.promise(function, result)
        heap.grow(site.items, result)

    def run(self, node: ScriptNode, facts: Facts) -> Facts | None:
        """Evaluate a statement, and return the facts after it, or None if it always jumps."""
        if node.is_erased or node.type == "import_statement":
            return facts
        match node.type:
            case "program" | "statement_block" | "else_clause" | "finally_clause":
                return self._in_turn(node.children, facts)
            case "export_statement":
                part = node.get("declaration") or node.get("value")
                return self.run(part, facts) if part else facts
            case "lexical_declaration" | "variable_declaration":
                return self._declaration(node, facts)
            case "expression_statement":
                return self._expression(node.children[0], facts)
            case "if_statement":
                held, failed = self.expressions.test(node["condition"], facts)
                otherwise = node.get("alternative")
                skipped = self.run(otherwise, failed) if otherwise else failed
                return _any_of([self.run(node["consequence"], held), skipped])
            case "try_statement":
                return self._try(node, facts)
            case "switch_statement":
                return self._with_breaks(node, self._switch(node, facts))
            case "labeled_statement":
                return self._with_breaks(node, self.run(node["body"], facts))
            case kind if kind in LOOPS:
                return self._with_breaks(node, self._loop(node, facts))
            case "return_statement" | "throw_statement" | "break_statement" | "continue_statement":
                self._leave(node, facts)
                return None
        return self._expression(node, facts)

    def _in_turn(self, statements: Iterable[ScriptNode], facts: Facts | None) -> Facts | None:
        """Evaluate statements in order, until one never ends normally."""
        for statement in statements:
            if facts is not None:
                facts = self.run(statement, facts)
        return facts

    def _declaration(self, node: ScriptNode, facts: Facts) -> Facts:
        """Evaluate a `const`, `let` or `var` statement."""
        for declarator in node.children:
            given = declarator.get("value")
            value = self._evaluate(given, facts) if given else UNDEFINED
            facts = self._declare(declarator["name"], value, facts)
        return facts

    def _declare(self, pattern: ScriptNode, value: Value, facts: Facts) -> Facts:
        """Bind a pattern to a value, and return the facts after that."""
        self.expressions.assign(pattern, value, facts)
        return self._narrowing.after_assigning(pattern, value, facts)

    def _expression(self, node: ScriptNode, facts: Facts) -> Facts:
        """Evaluate an expression as a statement, and return the facts after it."""
        value = self._evaluate(node, facts)
        if node.type.endswith(("assignment_expression", "update_expression")):
            return self._narrowing.after_assigning(node.children[0], value, facts)
        return facts

    def _leave(self, node: ScriptNode, facts: Facts) -> None:
        """Record where a `break` goes, what a `throw` lets escape, or what a `return` gives."""
        if node.type == "break_statement":
            self._breaks.setdefault(_target_of(node), []).append(facts)
        elif node.type == "throw_statement":
            self._heap.escape(self._evaluate(node.children[0], facts))
        elif node.type == "return_statement":
            value = self._evaluate(node.children[0], facts) if node.children else UNDEFINED
            self._returned |= value

    def _with_breaks(self, node: ScriptNode, facts: Facts | None) -> Facts | None:
        """Merge the facts at a statement's end with those at each `break` out of it."""
        return _any_of([facts, *self._breaks.pop(node, ())])

    def _try(self, node: ScriptNode, facts: Facts) -> Facts | None:
        """Evaluate a `try`, with its `catch` and `finally`."""
        ends = [self.run(node["body"], facts)]
        if handler := node.get("handler"):
            caught = self._narrowing.anywhere_in(node["body"], facts)
            if error := handler.get("parameter"):
                self.expressions.assign(error, self._heap.escape(NEVER), caught)
            ends.append(self.run(handler["body"], caught))
        last = node.get("finalizer")
        if last and self.run(last, self._narrowing.anywhere_in(node, facts)) is None:
            return None
        return _any_of(ends)

    def _switch(self, node: ScriptNode, facts: Facts) -> Facts | None:
        """Evaluate a `switch`, with its fall-through."""
        self._evaluate(node["value"], facts)
        cases = node["body"].children
        fallen: Facts | None = None
        for case in cases:
            entered = facts
            if label := case.get("value"):
                wanted = self._evaluate(label, facts)
                entered, _ = self._narrowing.split_equal(node["value"], wanted, facts)
            body = (part for part in case.children if part.role == "body")
            fallen = self._in_turn(body, _any_of([entered, fallen]))
        has_default = any(case.type == "switch_default" for case in cases)
        return fallen if has_default else _any_of([fallen, facts])

    def _loop(self, node: ScriptNode, facts: Facts) -> Facts | None:
        """Evaluate a loop, keeping only the facts that it cannot change."""
        if first := node.get("initializer"):
            facts = self.run(first, facts) or {}
        if node.type == "for_in_statement":
            taken = self._taken_by(node, self._evaluate(node["right"], facts))
        facts = inside = self._narrowing.anywhere_in(node, facts)
        condition = node.get("condition")
        if condition:
            held, _ = self.expressions.test(condition, facts)
            inside = facts if node.type == "do_statement" else held
        else:
            inside = self._declare(node["left"], taken, facts)
        self.run(node["body"], inside)
        if step := node.get("increment"):
            self._evaluate(step, facts)
        is_endless = condition and condition.inner().type in ("true", "empty_statement")
        return None if is_endless else facts

    def _taken_by(self, loop: ScriptNode, value: Value) -> Value:
        """Return what the variable of a `for … in` or `for … of` takes from a value."""
        if "of" not in loop.tokens:
            return STRING
        items = self._heap.iterated(value)
        return self._heap.awaited(items) if "await" in loop.tokens else items


def _any_of(ends: Iterable[Facts | None]) -> Facts | None:
    """Merge the facts of the branches that end normally, or return None if none does."""
    reached = [facts for facts in ends if facts is not None]
    return joined(reached) if reached else None


def _target_of(jump: ScriptNode) -> ScriptNode:
    """Find the statement that a `break` leaves."""
    label = jump.get("label")
    for around in jump.ancestors():
        if label and around.type == "labeled_statement" and around["label"].text == label.text:
            return around
        if not label and around.type in (*LOOPS, "switch_statement"):
            return around
    return jump
