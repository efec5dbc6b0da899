"""Reading a learner's Python as formulas for every number of actions.

`interpreter`, `iteration` and `calls` run a stated subset of Python from its `source`, on `values`
that stand for all inputs. `heap` follows both sides of a branch and every turn of a loop, `objects`
looks up attributes, and `containers` holds dictionaries. `arithmetic` and `subscripts` say what
operators do. `primitives` lists the known functions, from `arrays`, `functions` and `reductions`.
`attributes` finds what a learner changes, and `dynamics` makes a recursion of that, in the
variables of a `play`.

Anything outside the subset is refused, with its file and line.
"""
