"""Names the routines of rom_src/ideas, and the one published idea that each adds to a baseline."""

NAIVE_VARIANTS = {
    "naive_with_mask": "skipping by mask",
    "naive_with_kept_box": "keeping the first actor's box",
}

STEP_VARIANTS = {
    "step_with_cached_edges": "cached edges",
    "step_with_one_sign": "each sign once",
    "step_with_nested_conditions": "nested conditions",
    "step_with_swept_probe": "the swept vertical probe",
}
