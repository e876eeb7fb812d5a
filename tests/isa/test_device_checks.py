import pytest

from tensor_computer.isa.device_checks import check_ntm, check_ring, check_screen, check_timer
from train_harness.errors import UserError


@pytest.mark.parametrize(
    ("check", "allowed", "refused"),
    [
        (check_screen, (480, 640), (641, 480)),
        (check_screen, (1, 1), (-1, -1)),
        (check_ntm, (2048,), (4096,)),
        (check_ntm, (1,), (3,)),
        (check_ring, (2,), (1,)),
        (check_timer, (1,), (0,)),
    ],
)
def test_a_setting_is_refused_past_its_limit(check, allowed, refused):
    check(*allowed)
    with pytest.raises(UserError, match=f"not {refused[0]}"):
        check(*refused)
