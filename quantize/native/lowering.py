"""The LLVM instructions behind the declarations in `vector`."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from quantize.native import vector

LANES = 4
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)
SHORTS = ir.VectorType(ir.IntType(16), LANES)
CUBE_ROOT_EXPONENT_OFFSET = 709_921_077  # two thirds of the bits of 1.0, less a centring term

Vec4Type = type("Vec4Type", (types.Type,), {})
VEC4 = Vec4Type("Vec4")


def install() -> None:
    register_model(Vec4Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))
    arithmetic = {
        "fadd": (operator.add, operator.iadd),
        "fsub": (operator.sub, operator.isub),
        "fmul": (operator.mul, operator.imul),
        "fdiv": (operator.truediv, operator.itruediv),
    }
    for instruction, operations in arithmetic.items():
        for operation in operations:
            _lanewise(operation, getattr(ir.IRBuilder, instruction))
    _lanewise(vector.minimum, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
    _lanewise(vector.maximum, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
    _unary(vector.total, types.float32, _total)
    _unary(vector.truncate, VEC4, lambda b, x: b.sitofp(b.fptosi(x, INTEGERS), FLOATS))
    _unary(vector.pack, types.int64, _pack)
    _unary(vector.rough_cube_root, VEC4, _rough_cube_root)
    _define(vector.square_root, (types.Float,), types.float32, _square_root)
    _define(operator.getitem, (Vec4Type, types.Integer), types.float32, _lane)
    _define(vector.vec4, (types.Number,) * LANES, VEC4, _from_numbers)
    _define(vector.load, (types.Array, types.Integer), VEC4, _load)
    _define(vector.store, (types.Array, types.Integer, Vec4Type), types.none, _store)

    type_callable(vector.choose)(lambda typing: lambda _, yes, no: typing.unify_types(yes, no))
    lower_builtin(vector.choose, types.Boolean, types.Any, types.Any)(_choose)


def _define(function: Any, accepted: tuple[Any, ...], result: Any, lower: Any) -> None:
    def check(*given: Any) -> Any:
        return result if all(map(isinstance, given, accepted)) else None

    typers = {  # Numba reads the typer's own signature
        1: lambda a: check(a),
        2: lambda a, b: check(a, b),
        3: lambda a, b, c: check(a, b, c),
        4: lambda a, b, c, d: check(a, b, c, d),
    }
    type_callable(function)(lambda _: typers[len(accepted)])
    lower_builtin(function, *accepted)(lower)


def _unary(function: Any, result: Any, emit: Callable[[Any, Any], Any]) -> None:
    _define(function, (Vec4Type,), result, lambda _, builder, __, args: emit(builder, args[0]))


def _lanewise(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = args
        if signature.args[1] != VEC4:
            number = context.cast(builder, right, signature.args[1], types.float32)
            right = _vector_of(builder, [number] * LANES)
        return emit(builder, left, right)

    _define(function, (Vec4Type, Vec4Type), VEC4, lower)
    _define(function, (Vec4Type, types.Number), VEC4, lower)


def _vector_of(builder: Any, numbers: list[Any]) -> Any:
    result = ir.Constant(FLOATS, ir.Undefined)
    for lane, number in enumerate(numbers):
        result = builder.insert_element(result, number, cgutils.int32_t(lane))
    return result


def _from_numbers(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pairs = zip(args, signature.args, strict=True)
    return _vector_of(builder, [context.cast(builder, *pair, types.float32) for pair in pairs])


def _lane(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_element(*args)


def _square_root(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    number = context.cast(builder, args[0], signature.args[0], types.float32)
    kind = ir.FunctionType(number.type, [number.type])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.sqrt.f32")
    return builder.call(function, [number])


def _total(builder: Any, value: Any) -> Any:
    for partners in ([2, 3, 0, 1], [1, 0, 3, 2]):
        value = builder.fadd(value, builder.shuffle_vector(value, value, INTEGERS(partners)))
    return builder.extract_element(value, cgutils.int32_t(0))


def _pack(builder: Any, value: Any) -> Any:
    return builder.bitcast(builder.trunc(builder.fptosi(value, INTEGERS), SHORTS), ir.IntType(64))


def _rough_cube_root(builder: Any, value: Any) -> Any:
    bits = builder.sitofp(builder.bitcast(value, INTEGERS), FLOATS)
    third = builder.fptosi(builder.fmul(bits, FLOATS([1 / 3] * LANES)), INTEGERS)
    offset = INTEGERS([CUBE_ROOT_EXPONENT_OFFSET] * LANES)
    return builder.bitcast(builder.add(third, offset), FLOATS)


def _row_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        height, width = cgutils.unpack_tuple(builder, rows.shape)
        cgutils.do_boundscheck(context, builder, row, height)
        cgutils.do_boundscheck(context, builder, row.type(LANES - 1), width)
    first = builder.gep(rows.data, [builder.mul(row, row.type(LANES))])
    return builder.bitcast(first, FLOATS.as_pointer())


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_row_address(context, builder, signature, args), align=4, typ=FLOATS)


def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _row_address(context, builder, signature, args), align=4)
    return context.get_dummy_value()


def _choose(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pairs = zip(args[1:], signature.args[1:], strict=True)
    yes, no = (context.cast(builder, *pair, signature.return_type) for pair in pairs)
    choice = builder.select(args[0], yes, no)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice
