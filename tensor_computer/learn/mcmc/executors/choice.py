"""Which executor a run searches with. Each is imported only if it is chosen."""

from collections.abc import Callable
from functools import partial

from tensor_computer.learn.mcmc.executors.threads import Executor, NewChain
from train_harness.run import Run


def executor_for(run: Run) -> Callable[[NewChain], Executor]:
    """The run's cluster if it has one, a GPU if it asks for one by name, and otherwise this machine's threads."""
    if run.cluster is not None:
        from tensor_computer.learn.mcmc.executors.cluster import ClusterExecutor

        return partial(ClusterExecutor, client=run.cluster, say=run.progress.say)
    if run.requested_device.startswith("cuda"):
        from train_harness.graphs import has_kernels

        if has_kernels(run.device):
            from tensor_computer.learn.mcmc.executors.cuda import CudaExecutor

            return partial(CudaExecutor, device=run.device)
        run.progress.say("Search stays on the CPU. For the GPU it needs the cuda extra: pip install '.[cuda]'")
    return Executor
