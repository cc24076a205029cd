"""Fit one candidate's constants: Levenberg-Marquardt, with the linear ones solved out.

Inside, a coefficient is its term's typical size, not its raw value, so a change of exponent
leaves it in place and the units of the columns never matter. Damping is proportional to the
error (Yamashita and Fukushima 2001), which converges fast on an exact fit with spare constants.
"""

from __future__ import annotations

import numpy as np
from numba import intp, uintp

from lawfit.kernels.algebra import dot, factorise, products, solve
from lawfit.kernels.compiling import inner
from lawfit.kernels.interpreter import backward, copy, forward
from lawfit.kernels.tape import (
    EXPONENT,
    FREE,
    KIND,
    LINEAR,
    MONOMIAL,
    ONES,
    POW,
    RAISE,
    REGISTER,
    RELATIVE,
    SCALE,
    Integers,
    Reals,
)  # fmt: skip
from lawfit.kernels.workspace import (
    ACCEPTED,
    DAMPING,
    GRAM,
    IS_LIVE,
    LIVE,
    LOWER,
    MOVE,
    MOVING,
    ORDER,
    SIZES,
    SLOTS,
    START,
    Workspace,
)  # fmt: skip

TYPICAL_ROWS = 64  # typical sizes are measured on the same rows in every fit
ROUNDING = 1e-27  # a mean squared error this small, of a target of size 1, is rounding


@inner
def unit(p: int, constants: Reals, roles: Integers, sizes: Reals) -> float:
    """The typical size of the term of coefficient `p` if its raw value were 1."""
    logarithm = 0.0
    while p > 0 and roles[p - 1, KIND] == EXPONENT:
        p -= 1
        logarithm += constants[p] * np.log(sizes[p])
    return float(np.exp(logarithm))


@inner
def calibrate(steps: Integers, constants: Reals, roles: Integers, work: Workspace) -> None:
    """Measure typical sizes, and turn raw coefficients into them."""
    v, sizes, n = work.registers, work.vectors[SIZES], min(len(work.y), TYPICAL_ROWS)
    for step in range(len(steps)):
        op, a, b = steps[step, 0], steps[step, 1], steps[step, 2]
        if op == MONOMIAL:
            for p in range(a, b):
                sizes[p] = work.typical[roles[p, REGISTER]]
        elif op == RAISE:
            total, lowest = 0.0, 0.0
            for r in range(uintp(n)):
                total, lowest = total + abs(v[a, r]), min(lowest, v[a, r])
            sizes[b] = total / n if total > 0 else 1.0
            if lowest < 0:
                roles[b, FREE] = 0  # A negative base has whole powers only.
        elif op == SCALE:
            if not roles[b, RELATIVE]:
                constants[b] *= unit(b, constants, roles, sizes)
            work.vectors[START, b] = constants[b]
        order = work.indices[ORDER, step : step + 1]
        forward(steps, order, constants, roles, sizes, v, work.first, n)


@inner
def assign_slots(steps: Integers, roles: Integers, work: Workspace) -> tuple[int, int, int]:
    """Give free constants rows of the Jacobian, linear ones first, and list the steps they move.

    Returns the counts of linear constants, of free constants and of live steps.
    """
    slots, is_live = work.indices[SLOTS], work.indices[IS_LIVE]
    linear = free = live = 0
    for p in range(len(roles)):
        slots[p] = -1
    for nonlinear in range(2):
        linear = free
        for p in range(len(roles)):
            if roles[p, FREE] and (roles[p, KIND] != LINEAR) == nonlinear:
                slots[p], work.indices[MOVING, free] = free, p
                free += 1
    for step in range(len(steps)):
        op, a, b = steps[step, 0], steps[step, 1], steps[step, 2]
        moves = step == len(steps) - 1
        if op == MONOMIAL:
            for p in range(a, b):
                moves |= slots[p] >= 0
        else:
            moves |= a >= work.first and is_live[a - work.first] != 0
            moves |= op <= POW and b >= work.first and is_live[b - work.first] != 0
            moves |= op >= SCALE and slots[b] >= 0
        is_live[step], work.indices[LIVE, live] = moves, step
        live += moves
    return linear, free, live


@inner
def _settle(
    root: int, constants: Reals, roles: Integers, work: Workspace, linear: int, free: int, n: int
) -> float:
    """Solve for the linear constants, leave the residual in row `free`, and return its squares."""
    v, jacobian, weights, rows = work.registers, work.jacobian, work.weights, uintp(n)
    move, residual = work.vectors[MOVE], jacobian[linear]
    for r in range(rows):
        residual[r] = weights[r] * (work.y[r] - v[root, r])
    for k in range(linear):
        term = v[roles[work.indices[MOVING, k], REGISTER]]
        for r in range(rows):
            jacobian[k, r] = weights[r] * term[r]
    products(jacobian, linear + 1, jacobian, intp(0), n, work.matrices[-1])
    factorise(work.matrices[-1], v[ONES], 0.0, linear, work.matrices[LOWER])
    solve(work.matrices[LOWER], linear, move)
    for k in range(linear):
        amount = move[k]
        constants[work.indices[MOVING, k]] += amount
        for r in range(rows):
            residual[r] -= amount * jacobian[k, r]
    copy(jacobian[free], residual, n)
    squares = dot(residual, residual, n)
    return squares if squares < np.inf else np.inf


@inner
def descend(
    steps: Integers, constants: Reals, roles: Integers, work: Workspace,
    n: int, iterations: int, tolerance: float,
) -> tuple[float, int, int]:  # fmt: skip
    """Fit on `n` rows until a step would gain less than the share `tolerance` of the error.

    Returns the mean squared error, the number of free constants and the effort spent, and leaves
    their Gram matrix, with the gradient below it, in the workspace.
    """
    v, first, jacobian, moving = work.registers, work.first, work.jacobian, work.indices[MOVING]
    sizes, damping, move = work.vectors[SIZES], work.vectors[DAMPING], work.vectors[MOVE]
    accepted, gram, lower = work.vectors[ACCEPTED], work.matrices[GRAM], work.matrices[LOWER]
    linear, free, count = assign_slots(steps, roles, work)
    live, root = work.indices[LIVE, :count], first + len(steps) - 1
    pending = work.indices[ORDER, : len(steps)]
    best, strength, effort = np.inf, 0.01, 0

    for iteration in range(iterations + 1):
        forward(steps, pending, constants, roles, sizes, v, first, n)
        squares = _settle(root, constants, roles, work, linear, free, n)
        pending, effort = live, effort + (n + 32) * (len(steps) + 4)
        if squares < best:
            best, strength = squares, strength * 0.15
            copy(accepted, constants, len(constants))
            backward(
                steps, live, constants, roles, sizes, v, first, n,
                work.weights, work.adjoints, work.indices[SLOTS], jacobian,
            )  # fmt: skip
            products(jacobian, free + 1, jacobian, intp(0), n, gram)
            effort += (n + 32) * (len(steps) + free * free // 8)
        elif iteration == 0:
            break
        else:
            strength = max(strength * 8, 1e-4)
            copy(constants, accepted, len(constants))
        if iteration == iterations or best < ROUNDING * n or strength > 1e3:
            break

        for k in range(free):
            p = moving[k]
            reach = max(abs(constants[p]), abs(work.vectors[START, p]), 1e-150)
            damping[k] = 0.0 if k < linear else 1.0 if roles[p, KIND] == EXPONENT else reach**-2
        while True:  # Damping must not pass for convergence.
            factorise(gram, damping, strength * best, free, lower)
            promise = solve(lower, free, move)
            if promise > tolerance * best or strength < tolerance * 0.01 or squares > best:
                break
            strength *= 0.1
        if not promise > tolerance * best:
            break
        for k in range(free):
            constants[moving[k]] += move[k]
    return best / n, free, effort
