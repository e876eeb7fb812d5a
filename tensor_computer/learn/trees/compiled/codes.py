"""Numbers for the operations that kernels run, in groups that each have a function of their own."""

from enum import IntEnum
from typing import Any, cast

ARITHMETIC = """add subtract multiply divide modulo divide_up divide_half_up negate abs min max power gcd isqrt
factorial binomial is_prime bit_and bit_or bit_xor bit_not shift_left shift_right bit_count bit_length less at_most
not indicator"""
CHOICES = "equal unequal and or if"
MAKING = "singleton range digits divisors prime_factors to_text from_code"
SEQUENCES = """length concatenate reverse take drop every repeat item contains count index sort sort_by largest_by
smallest_by mode unique runs flatten sum product minimum maximum any all"""
TEXT = """characters character join split words digit_groups letter_groups before after before_last after_last replace
find occurrences has_text starts_with ends_with upper lower title strip pad_zeros is_digit is_letter is_upper is_lower
to_integer code"""
LOOPS = "map filter zip scan fold"
LEAVES = "given loop_item loop_other loop_index"  # a value known for each row; then the variables of a loop's body

PRIMITIVES = f"{ARITHMETIC} {CHOICES} {MAKING} {SEQUENCES} {TEXT}".split()
Op = cast(Any, IntEnum)("Op", f"{' '.join(PRIMITIVES)} {LOOPS} {LEAVES}".upper())
