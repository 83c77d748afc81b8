"""A Ray cluster of two nodes on loopback."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import psutil

# Read when Ray is imported. The first keeps every address on loopback.
_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",
    "RAY_health_check_period_ms": "500",
}


@contextmanager
def two_node_cluster():
    with patch.dict(os.environ, _ENVIRONMENT):
        import ray
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 100_000_000, "include_dashboard": False}
        cluster = Cluster(initialize_head=True, head_node_args=node)
        try:
            cluster.add_node(**node)
            ray.init(cluster.address, logging_level="ERROR")
            assert {each["NodeManagerAddress"] for each in ray.nodes()} == {"127.0.0.1"}
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


def worker_pids():
    """Of roomwalk's workers in a cluster that this process started."""
    pids = []
    for process in psutil.Process().children(recursive=True):
        try:
            if "ray::_Worker" in " ".join(process.cmdline()):
                pids.append(process.pid)
        except psutil.Error:
            continue
    return pids
