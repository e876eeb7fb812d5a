"""Reinforcement learning: a policy that writes a program a statement at a time, trained by PPO.

    Part               What it is
    High-level policy  Chooses to emit a statement, to call one of the library's routines, or to terminate
    Low-level policy   Chooses the statement's kind, then its target, then each operand
    State              The registers, memory and PC after the program so far, on four of the cases, and the program
                       itself
    Critic             Embeds the registers, the PC and the run's status, attends over the memory's cells, and ends in
                       an MLP. It shares that encoding with the policy.
    Reward             What a step adds to the best shaped reward of any prefix, less a cost for the statement
    Update             The clipped objective on generalized advantage estimates, with a value loss and an entropy bonus

No statement reads another's flags, so the critic sees how the run ended (halted, faulted, steps used) in their place.
Idle choices, such as reading a variable that holds nothing, start out unlikely, by the same rules for every task. A
program that passes all 32 cases is checked on every known case, and those that it fails join the 32. TensorBoard has
the curves under `rl/`.
"""
