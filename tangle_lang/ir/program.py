"""The former home of the tree's classes. Import them from `semantic.tree`."""

from tangle_lang.semantic.tree import Action, Need, Program, Retry, Step, Template, TriggerRow

__all__ = ["Action", "Need", "Program", "Retry", "Step", "Template", "TriggerRow"]
