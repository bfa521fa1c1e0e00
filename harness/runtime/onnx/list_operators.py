"""Prints operators.txt from the schemas and CPU kernels that ONNX Runtime has registered.

It needs the Python packages onnxruntime, of the version that environment.yml pins, and onnx.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

# In the order of TensorProto.DataType, from one.
DTYPES = (
    "float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64 complex64 "
    "complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 "
    "float4e2m1 float8e8m0 uint2 int2"
)
MOST_WORDS = 12
# By the name of an input, for the operators of transformers.
USUAL_SHAPES = {
    name: f"shape ({shape})"
    for names, shape in {
        "query key value skip": "batch, sequence, hidden_size",
        "input_ids segment_ids position_ids mask key_padding_mask": "batch, sequence",
        "past_key past_value": "batch, num_heads, past, head_size",
        "past": "2, batch, num_heads, past, head_size",
        "attention_bias": "batch, num_heads, sequence, sequence",
        "weights weight": "hidden_size, 3 * hidden_size",
        "word_embedding position_embedding segment_embedding": "words, hidden_size",
        "cos_cache sin_cache": "positions, half_head",
        "gamma beta": "hidden_size",
        "mask_index seqlens_k": "batch",
    }.items()
    for name in names.split()
}


def dtypes_of(types: list[str]) -> list[int]:
    names = DTYPES.split()
    found = (re.fullmatch(r"(?:seq\()?tensor\((\w+)\)\)?", each.lower()) for each in types)
    return sorted({names.index(each[1]) + 1 for each in found if each and each[1] in names})


def shape_of(description: str) -> str:
    """Such as "N,C,3*H" for "... of shape (N, C, 3 * H)", "?,?" for "2-D", or "-" for a scalar."""
    before = r"(?:shape|size|dimensions?)(?: of| is| should be| will be|:)? `?"
    if inside := re.search(before + r"[(\[]([\w *,/]+)[)\]]", description):
        extents = [re.sub(r"/\w+| ", "", each) for each in re.split(r",| x ", inside[1])]
        return ",".join(each for each in extents if each)
    if "(N x C x H x W)" in description:
        return "N,C,H,W"
    if rank := re.search(r"\b([1-5])-?[dD]\b", description):
        return ",".join("?" * int(rank[1]))
    return "-" if re.search(r"\b([Ss]calar|0-?[dD])\b", description) else ""


def words_of(description: str) -> str:
    found = re.findall(r"""['"`]([A-Za-z][\w-]*),?['"`]|\b([A-Z][A-Z_]{2,})\b""", description)
    return ",".join(list(dict.fromkeys("".join(each) for each in found))[:MOST_WORDS])


def descriptions_of(schema: Any) -> dict[str, str]:
    """ONNX Runtime is built without those of inputs, so only the standard ones are known."""
    definitions = import_module("onnx.defs")
    try:
        standard = definitions.get_schema(schema.name, schema.since_version, schema.domain)
    except definitions.SchemaError:
        return USUAL_SHAPES
    return {each.name: each.description for each in standard.inputs}


def fields_of(schema: Any, kernels: list[Any]) -> Iterator[str]:
    yield f"{schema.domain}:{schema.name}:{schema.since_version}"
    types = {each.typeStr: list(each.types) for each in [*schema.inputs, *schema.outputs]}
    for name, allowed in types.items():
        built = [each for kernel in kernels for each in kernel.type_constraints.get(name, [])]
        dtypes = dtypes_of([each for each in built if each in allowed] or allowed)
        is_sequence = not any(each.startswith("tensor") for each in allowed)
        yield f"{'sequence' if is_sequence else 'type'}:{name}:{','.join(map(str, dtypes))}"
    described = descriptions_of(schema)
    for kind, values in (("in", schema.inputs), ("out", schema.outputs)):
        for each in values:
            shape = shape_of(described.get(each.name, "")) if kind == "in" else ""
            yield f"{kind}:{each.name}:{each.typeStr}:{each.option.name[0]}:{shape}"
    for name, each in sorted(schema.attributes.items()):
        words = words_of(each.description) if each.type.name.startswith("STRING") else ""
        yield f"attribute:{name}:{int(each.type)}:{'S' if each.required else 'O'}:{words}"


def main() -> None:
    state = import_module("onnxruntime.capi.onnxruntime_pybind11_state")
    kernels = [each for each in state.get_all_opkernel_def() if each.provider.startswith("CPU")]
    print("# Written by list_operators.py.")
    schemas = state.get_all_operator_schema()
    for schema in sorted(schemas, key=lambda each: (each.domain, each.name, each.since_version)):
        own = [
            each
            for each in kernels
            if (each.domain, each.op_name) == (schema.domain, schema.name)
            and each.version_range[0] <= schema.since_version <= each.version_range[1]
        ]
        takes_graph = any(each.type.name == "GRAPH" for each in schema.attributes.values())
        if own and not takes_graph:
            print(" ".join(field.replace(" ", "") for field in fields_of(schema, own)))


if __name__ == "__main__":
    main()
