"""The search for a proof about a traced learner. The prover checks every step that it finds.

`argument` leads the proof, from the premises in `learner_proof`. `closed_forms` relates a learner's
fields to the regret, `algorithms` recognises regret matching and Hedge, and `invariants` proves the
user's invariants. `tactics` proves one relation, from the `lemmas` that fit its terms and the
`combinations` that a linear program finds. `stuck` records where the search gave up.
"""
