"""How close `unhiss.measure` and the "lowered by" figures come to the truth."""
