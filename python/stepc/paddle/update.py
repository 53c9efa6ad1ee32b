"""Paddle's optimizers as `train` ops, in a step that the compiler appends to the forward pass."""

from collections import defaultdict
from collections.abc import Mapping

from stepc.ir import Builder, Element, Type, Value, ops, training
from stepc.paddle.optimizers import AdamRule, Clip, Recipe
from stepc.source import Location

LEARNING_RATE = "optimizer.lr"


class Update:
    def __init__(
        self, loss: Element, parameters: Mapping[str, Type], recipes: Mapping[str, Recipe]
    ) -> None:
        """`recipes` has the parameters that are trained."""
        self.accumulators: dict[str, tuple[str, str]] = {}
        """For each state of the optimizer's, Paddle's name for its kind, and its parameter."""
        self._builder = builder = Builder(Location("<update>", 0))
        for name, type in parameters.items():
            builder.state("parameter", name, type)
        rate = Type((), Element.F64)
        self._rate = builder.read(builder.state("setting", LEARNING_RATE, rate), rate)
        self._weights = {name: builder.read(name, parameters[name]) for name in recipes}

        gradients = training.grad(builder.input("loss", Type((), loss)), [*self._weights.values()])
        self._gradients = dict(zip(recipes, gradients, strict=True))
        norms = self._clip(recipes)
        for name, recipe in recipes.items():
            builder.commit(name, self._descend(name, recipe))
        self.gives_norm = len(norms) == 1
        """Whether its result is the gradients' norm."""
        builder.finish(norms if self.gives_norm else [])
        self.text = builder.text({})

    def _clip(self, recipes: Mapping[str, Recipe]) -> list[Value]:
        """Gives the global norms."""
        together: dict[Clip, list[str]] = defaultdict(list)
        for name, (clip, *_) in recipes.items():
            if clip and clip.kind == "value":
                self._gradients[name] = (
                    self._gradients[name].apply("max", clip.low).apply("min", clip.high)
                )
            elif clip and clip.kind == "norm":
                self._limit_norm([name], clip.high)
            elif clip:
                together[clip].append(name)
        return [self._limit_norm(names, clip.high) for clip, names in together.items()]

    def _limit_norm(self, names: list[str], limit: float) -> Value:
        norm = training.global_norm([self._gradients[name] for name in names])
        factor = limit / norm.apply("max", limit)
        for name in names:
            self._gradients[name] *= ops.cast(factor, self._gradients[name].element)
        return norm

    def _accumulator(
        self, parameter: str, kind: str, type: Type, initial: float = 0
    ) -> tuple[str, Value]:
        name = self._builder.state("optimizer", f"{parameter}.{kind}", type, initial)
        self.accumulators[name] = (kind, parameter)
        return name, self._builder.read(name, type)

    def _descend(self, name: str, recipe: Recipe) -> Value:
        weight, gradient, rule = self._weights[name], self._gradients[name], recipe.rule
        rate = self._rate * recipe.lr_scale
        if recipe.l1:
            sign = ops.cast(weight > 0, weight.element) - ops.cast(weight < 0, weight.element)
            gradient += sign * recipe.l1
        if isinstance(rule, AdamRule):
            return self._adam(
                name, gradient + weight * recipe.l2 if recipe.l2 else gradient, rate, rule
            )
        operands = (weight, gradient, rate, rate.like(recipe.l2))
        if rule is None:
            return training.sgd(*operands)[0]
        state, velocity = self._accumulator(name, "velocity", weight.type)
        weight, velocity = training.sgd(
            *operands, velocity, rate.like(rule.momentum), nesterov=rule.nesterov
        )
        self._builder.commit(state, velocity)
        return weight

    def _adam(self, name: str, gradient: Value, rate: Value, rule: AdamRule) -> Value:
        """`train.adamw` counts its steps, where Paddle keeps the powers of the betas."""
        weight = self._weights[name]

        def average(kind: str, beta: float, sample: Value) -> Value:
            state, old = self._accumulator(name, kind, weight.type)
            self._builder.commit(state, new := old * beta + sample * (1 - beta))
            return new

        def correction(kind: str, beta: float) -> Value:
            state, power = self._accumulator(name, kind, Type((1,), weight.element), beta)
            self._builder.commit(state, power * beta)
            return 1 - ops.reshape(power, ())

        first = average("moment1", rule.beta1, gradient)
        second = average("moment2", rule.beta2, gradient * gradient)
        if rule.amsgrad:
            state, peak = self._accumulator(name, "moment2_max", weight.type)
            self._builder.commit(state, second := peak.apply("max", second))
        root = correction("beta2_pow_acc", rule.beta2).apply("sqrt")
        size = ops.cast(rate, weight.element) * root / correction("beta1_pow_acc", rule.beta1)
        if rule.decoupled_decay:
            weight *= ops.cast(1 - rate * rule.decoupled_decay, weight.element)
        return weight - size * (first / (second.apply("sqrt") + root * rule.epsilon))
