"""Learning code and weights together, by backpropagation through a template.

    Slot                         Learned besides the weights
    conv8x3, conv8x3/2, same8x3  Whether a ReLU follows
    pool2, pool                  Maximum or mean
    loop3                        How many times, from 0 to 3, one 3 x 3 convolution is applied, and whether it replaces
                                 x or adds to it. Each pass has its own scale and bias.
    Around them all              Which shifts of up to hybrid.reach (1) pixels to look at, in a fixed order, and the
                                 lead at which a branch leaves early, which is a weight that starts at 4

The loss is cross-entropy and a price on the expected multiply-adds. The body's choices are fixed in the first tenth of
the steps. The shifts are learned last, together with all the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from tensor_computer.agents.networks.fitting import Fitting, Recipe
from tensor_computer.agents.networks.mnist import Dataset
from tensor_computer.agents.networks.steps import Plan
from tensor_computer.agents.networks.template import Body, Field, Glancing, fields_of, lead_of
from train_harness.errors import UserError
from train_harness.optimizers import Adam
from train_harness.run import Run

LAST_TEMPERATURE = 0.03
HARD_SHARE = 4  # one image in this many is followed past the first glance; the others surely leave there


@dataclass(frozen=True)
class Hybrid:
    """The body is learned first, and its fields crystallize on the way. Then the glances are, with all the weights."""

    template: Sequence[str]
    reach: int = 1
    soft: float = 0.1  # the share of the recipe's steps before the body crystallizes
    glance_steps: int = 400
    glance_lr: float = 0.002
    price: float = 0.001  # in nats, of a million multiply-adds

    def __post_init__(self) -> None:
        if self.reach not in range(4) or not (isinstance(self.glance_steps, int) and self.glance_steps >= 1):
            raise UserError("hybrid: reach is a whole number from 0 to 3, and glance_steps one from 1.")
        if not (0 < self.soft <= 1 and self.price >= 0):
            raise UserError("hybrid: soft is a share above 0, and price cannot be negative.")

    def learn(self, run: Run, data: Dataset, recipe: Recipe) -> tuple[Plan, bool]:
        """The crystallized program, and whether training ran to its end."""
        if (recipe.mean, recipe.std) != (0, 1):
            raise UserError("A template takes pixels from 0 to 1, so recipe.mean must be 0 and recipe.std 1.")
        body = Body(self.template, data.shape, data.classes)
        whole = Glancing(body, self.reach)
        finished = BodyFitting(body, data, recipe, run.device, self).fit(run, "body")
        for field in fields_of(body):
            field.crystallize()
        if finished and whole.takes:
            closing = replace(recipe, steps=self.glance_steps, optimizer=partial(Adam, lr=self.glance_lr))
            finished = GlanceFitting(whole.eval(), data, closing, run.device, self).fit(run, "glances")
        for field in whole.takes:
            field.crystallize()
        return replace(whole.plan(), digits=data.is_mnist), finished


def _anneal(fields: Sequence[Field], progress: float) -> None:
    for field in fields:
        field.temperature.fill_(LAST_TEMPERATURE**progress)


class BodyFitting(Fitting):
    """One glance at each image. The fields cool, and crystallize once the soft steps are over."""

    def __init__(self, body: Body, data: Dataset, recipe: Recipe, device: torch.device, hybrid: Hybrid) -> None:
        super().__init__(body, data, recipe, device)
        self.body, self.price, self.soft_steps = body, hybrid.price / 1e6, hybrid.soft * recipe.steps
        self.soft_fields = fields_of(body)

    def backward(self, step: int) -> Tensor:
        """Cool or crystallize first."""
        if step < self.soft_steps:
            _anneal(self.soft_fields, step / self.soft_steps)
        elif self.soft_fields:
            while self.soft_fields:
                self.soft_fields.pop().crystallize()
            self.record_afresh()
        return super().backward(step)

    def objective(self, images: Tensor, labels: Tensor) -> Tensor:
        """Cross-entropy, and the price of the expected work."""
        return super().objective(images, labels) + self.price * self.body.work()


class GlanceFitting(Fitting):
    """The whole program, with its batch norms frozen."""

    def __init__(self, whole: Glancing, data: Dataset, recipe: Recipe, device: torch.device, hybrid: Hybrid) -> None:
        super().__init__(whole, data, recipe, device)
        self.whole, self.price = whole, hybrid.price / 1e6 * whole.body.work()

    def backward(self, step: int) -> Tensor:
        """The fields cool over all of the steps."""
        _anneal(self.whole.takes, step / self.recipe.steps)
        return super().backward(step)

    def objective(self, images: Tensor, labels: Tensor) -> Tensor:
        """The cross-entropy wherever the loop is left, and the price of the glances that it takes."""
        first = self.whole.body(images)
        order = lead_of(first.detach()).argsort()
        hard, easy = order.tensor_split([len(order) // HARD_SHARE])
        scores, shares, glances = self.whole.exits(images[hard])
        losses = functional.cross_entropy(scores.mT, labels[hard, None].expand_as(shares), reduction="none")
        at_once = functional.cross_entropy(first, labels, reduction="none").index_select(0, easy).sum()
        return (at_once + (shares * losses).sum() + self.price * glances.sum()) / len(images)
