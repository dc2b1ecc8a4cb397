"""ONNX operators on seeded random cases, against ONNX Runtime."""

import itertools

import numpy as np
import onnx
import pytest
from onnx_oracle import onnx_runtime
from small_models import assert_all_near, by_command, write_model

import vtakit

CASES = 25
TYPES = [np.float32, np.int8, np.uint8, np.int32, np.int64]


@pytest.fixture
def random():
    return np.random.default_rng(8)


def type_name(kind):
    return np.dtype(kind).name.replace("float32", "float")


def any_shape(random):
    return random.integers(1, 6, random.integers(1, 5))


def any_axis(random, array):
    return int(random.integers(-array.ndim, array.ndim))


def with_ties(random, shape, kind):
    """Few values, on both sides of a byte's top bit. Those of int64 are too close for a double."""
    centre = {np.uint8: 128, np.int64: 2**60}.get(kind, 0)
    return np.asarray(centre + random.integers(-3, 4, shape)).astype(kind)


def broadcasting(random, shape):
    return [size if random.random() < 0.6 else 1 for size in shape[random.integers(len(shape)) :]]


def write(body, result, inputs, **constants):
    ports = ", ".join(f"{type_name(x.dtype)}{list(x.shape)} {name}" for name, x in inputs.items())
    return write_model(ports, body, 20, type_name(result), **constants)


def check(body, result, inputs, tolerance=0, **constants):
    """Returns the op of each layer."""
    file = write(body, result, inputs, **constants)
    (expected,) = onnx_runtime(file, *inputs.values())
    found = vtakit.Model(file).run(*inputs.values())
    expected = expected.astype(np.uint8) if expected.dtype == bool else expected
    if tolerance:
        assert_all_near(found.outputs, [expected], tolerance)
    else:
        np.testing.assert_array_equal(found.output, expected, body, strict=True)
    return [layer.op for layer in found.statistics.layers]


def turned(random, x):
    """A node that makes `t` of `x`, so that its elements lie in another order; and that `t`."""
    order = random.permutation(x.ndim).tolist()
    return f"t = Transpose<perm = {order}>(x)", x.transpose(order)


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_the_index_of_an_extreme(op, random):
    for kind in [np.float32, np.int8, np.uint8, np.int32] * (CASES // 4):
        x = with_ties(random, any_shape(random), kind)
        first, t = turned(random, x)
        keeps, last = random.integers(2, size=2)
        attributes = f"axis = {any_axis(random, t)}, keepdims = {keeps}, select_last_index = {last}"
        check(f"{first} y = {op}<{attributes}>(t)", np.int64, {"x": x})


@pytest.mark.parametrize("outputs", ["y, indices", "values, y"])
def test_top_k(outputs, random):
    for kind in [np.float32, np.int32, np.int64] * (CASES // 3):
        x = with_ties(random, any_shape(random), kind)
        first, t = turned(random, x)
        axis = any_axis(random, t)
        body = f"{first} {outputs} = TopK<axis = {axis}, largest = {random.integers(2)}>(t, count)"
        result = kind if outputs.startswith("y") else np.int64
        check(body, result, {"x": x}, count=random.integers(t.shape[axis], size=1) + 1)


@pytest.mark.parametrize("op", ["Gather", "GatherElements"])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_indices_as_inputs(op, index_type, random):
    for kind in TYPES * (CASES // 5):
        x = with_ties(random, any_shape(random), kind)
        first, t = turned(random, x)
        axis = any_axis(random, t)
        shape = any_shape(random)
        if op == "GatherElements":
            shape = random.integers(1, t.shape, endpoint=True)
            shape[axis] = random.integers(1, 8)
        i = random.integers(-t.shape[axis], t.shape[axis], shape, index_type)
        check(f"{first} y = {op}<axis = {axis}>(t, i)", kind, {"x": x, "i": i})


def test_indices_for_several_axes(random):
    for kind in TYPES * (CASES // 5):
        x = with_ties(random, any_shape(random), kind)
        first, t = turned(random, x)
        sizes = np.array(t.shape[: random.integers(t.ndim) + 1])
        i = random.integers(-sizes, sizes, (*any_shape(random)[1:], len(sizes)))
        check(f"{first} y = GatherND(t, i)", kind, {"x": x, "i": i})


def test_many_constant_indices(random):
    x = random.standard_normal((2, 50), np.float32)
    check("y = Gather<axis = 1>(x, i)", np.float32, {"x": x}, i=random.integers(-50, 50, (9, 11)))


@pytest.mark.parametrize("op", ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"])
def test_comparisons(op, random):
    for kind in [np.float32, np.int32, np.int64] * 3:
        x = with_ties(random, any_shape(random), kind)
        first, t = turned(random, x)
        z = with_ties(random, broadcasting(random, t.shape), kind)
        check(f"{first} y = {op}(t, z)", bool, {"x": x, "z": z})


def test_where(random):
    for kind in [np.float32, np.uint8, np.int32, np.int64] * (CASES // 4):
        shape = any_shape(random)
        inputs = {"c": random.random(broadcasting(random, shape)) < 0.5}
        inputs |= {name: with_ties(random, broadcasting(random, shape), kind) for name in "ab"}
        check("y = Where(c, a, b)", kind, inputs)


def test_logic():
    inputs = {"x": np.float32([-1, 0, np.inf]), "c": np.array([[True], [False]])}
    for op in ("And", "Or"):
        check(f"r = Sqrt(x) n = IsNaN(r) m = Not(c) y = {op}(n, m)", bool, inputs)


def test_casts():
    for source, target in itertools.permutations([*TYPES, bool], 2):
        # What a cast makes of a float beyond its type is not defined.
        values = [0, 0.9, 1.5, 127.9] if source == np.float32 else [0, 1, -1, 200, -300, 2**40 + 5]
        to = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(target))
        x = np.array(values).astype(source)
        check(f"y = Cast<to = {to}>(x)", target, {"x": x})
        check(f"y = Cast<to = {to}>(c)", target, {"x": x}, c=x)


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Min", "Max"])
def test_arithmetic_of_int64(op, random):
    x = random.integers(-(2**40), 2**40, (3, 4))
    check(f"y = {op}(x, c)", np.int64, {"x": x}, c=random.integers(-(2**22), 2**22, 4))


@pytest.mark.parametrize("bounds", [(2, 11, 3), (5, -2, -2), (0.5, 2.0, 0.25)])
def test_range(bounds):
    a, b, c = np.array(bounds, np.float32 if isinstance(bounds[0], float) else np.int64)
    check("r = Range(a, b, c) y = Add(x, r)", a.dtype, {"x": np.ones(1, a.dtype)}, a=a, b=b, c=c)


@pytest.mark.parametrize("op", ["Div", "Mod", "Mod<fmod = 1>"])
def test_the_division_of_constants(op):
    a, b = np.int64([[7], [-7], [6]]), np.int64([3, -3, 9])
    check(f"r = {op}(a, b) n = Neg(r) y = Add(x, n)", np.int64, {"x": np.int64([0])}, a=a, b=b)


@pytest.mark.parametrize(
    "last", ["Log(a)", "Reciprocal(x)", "Neg(x)", "Pow(step, x)", "SpaceToDepth<blocksize = 2>(x)"]
)
def test_other_operators_of_floats(last, random):
    x = random.standard_normal((2, 3, 4, 6), np.float32)
    check(f"a = Abs(x) y = {last}", np.float32, {"x": x}, 1e-4)


@pytest.mark.parametrize("mode", ["half_pixel", "align_corners", "asymmetric"])
@pytest.mark.parametrize("more", ["cubic_coeff_a = -0.5", "exclude_outside = 1"])
def test_a_cubic_resize_of_a_constant(more, mode, random):
    body = f"""r = Resize<mode = "cubic", coordinate_transformation_mode = "{mode}", {more}>
        (c, , , sizes) y = Add(x, r)"""
    for _ in range(4):
        c = random.standard_normal((1, 2, *random.integers(2, 12, 2)), np.float32)
        sizes = np.int64([1, 2, *random.integers(2, 12, 2)])
        check(body, np.float32, {"x": np.float32([0])}, 1e-4, c=c, sizes=sizes)


def test_a_reflecting_pad(random):
    for _ in range(CASES):
        x = random.standard_normal(any_shape(random), np.float32)
        first, t = turned(random, x)
        pads = random.integers(np.tile(t.shape, 2))
        check(f'{first} y = Pad<mode = "reflect">(t, pads)', np.float32, {"x": x}, pads=pads)


def test_a_factor_may_be_a_constant_that_only_the_run_computes():
    check("m = ReduceMax(w) y = Mul(x, m)", np.float32, {"x": np.float32([1, 2])})


def test_token_ids_through_the_command():
    ids = np.int64([[3, 0, -1]])
    file = write("e = Gather(w, ids) y = ArgMax<axis = 2>(e)", np.int64, {"ids": ids})
    assert_all_near(by_command(file, [ids]), onnx_runtime(file, ids), 0)
    with pytest.raises(vtakit.InputError, match=r'Gather "e": an index is 4, but must be'):
        vtakit.Model(file).run(ids + 1)
    with pytest.raises(vtakit.InputError, match="the type is float32, but the model takes int64"):
        vtakit.Model(file).run(np.float32(ids))


def any_bytes(random, shape, kind):
    return random.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True)


def meanings(random, kind, **scales):
    """The scale `sa` and a zero point `za` for each `a`."""
    middle = np.iinfo(kind).min + 128
    return {f"s{name}": np.float32(scale) for name, scale in scales.items()} | {
        f"z{name}": kind(middle + random.integers(-30, 30)) for name in scales
    }


@pytest.mark.parametrize("mode", ["half_pixel", "align_corners", "asymmetric"])
@pytest.mark.parametrize("kind", [np.int8, np.uint8])
def test_a_quantised_linear_resize_is_of_integers(kind, mode, random):
    resize = f'Resize<mode = "linear", coordinate_transformation_mode = "{mode}">'
    qdq = f"""d = DequantizeLinear(x, sx, zx) r = {resize}(d, , , sizes)
        y = QuantizeLinear(r, sy, zy)"""
    for body in [qdq, qdq, f"y = {resize}(x, , , sizes)"] * 3:
        x = any_bytes(random, (1, 3, *random.integers(2, 9, 2)), kind)
        numbers = meanings(random, kind, x=0.1, y=random.uniform(0.05, 0.2))
        sizes = np.int64([1, 3, *random.integers(9, 20, 2)])
        layers = check(body, kind, {"x": x}, 1, sizes=sizes, **numbers)
        assert "QuantizeLinear" not in layers


@pytest.mark.parametrize(
    "between",
    [
        "u = Mul(p, factor) v = Div(q, factor) r = MatMul(u, v)",
        "u = MatMul(p, q) r = Mul(factor, u)",
        "u = MatMul(p, q) v = Transpose(u) r = Div(v, factor)",
        """u = Mul(p, factor) v = Slice(u, i1, i4, i2) t = Transpose<perm = [0, 1, 3, 2]>(v)
           m = MatMul(v, t) r = Slice(m, i0, i2, m1)""",
        "u = Mul(p, factor) v = Reshape(u, rows) t = Transpose(v) r = MatMul(t, v)",
        "t = Transpose<perm = [0, 1, 3, 2]>(q) r = Sub(p, t)",
    ],
)
def test_a_quantised_product_stays_one_of_integers(between, random):
    inputs = {"a": any_bytes(random, (1, 2, 5, 8), np.int8)}
    inputs["b"] = any_bytes(random, (1, 2, 8, 5), np.int8)
    body = f"""p = DequantizeLinear(a, sa, za) q = DequantizeLinear(b, sb, zb)
        {between} y = QuantizeLinear(r, sy, zy)"""
    numbers = meanings(random, np.int8, a=0.03, b=0.02, y=0.2)
    layers = check(body, np.int8, inputs, 1, factor=np.float32(0.6), **numbers)
    assert not {"QuantizeLinear", "DequantizeLinear"} & set(layers)
