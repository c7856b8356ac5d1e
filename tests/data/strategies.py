"""JSON values for property tests. The keys are few, so that two objects often share some."""

from hypothesis import strategies as st

keys = st.sampled_from(["a", "b", "9", "10", "", "é\x00", '"]['])
scalars = st.one_of(
    st.sampled_from([None, True, False, 0, 1, 1.0, 2**70, "", "\\", '"{[', "\x00😀"]),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
)
json_values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner), max_leaves=8
)
json_objects = st.dictionaries(keys, json_values, max_size=4)
