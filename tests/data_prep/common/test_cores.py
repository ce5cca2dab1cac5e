"""Tests the counting of usable cores, on made-up cgroup folders."""

import os
from unittest import mock

from data_prep.common import cores
from tests.support.base import TestCase

V1 = "4:memory:/job\n3:cpu,cpuacct:/job\n"
V1_PERIOD = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


class UsableCoresTest(TestCase):
    @TestCase.cases(
        no_cgroups=(None, {}, 8),
        no_quota=("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        one_core=("0::/\n", {"cpu.max": "100000 100000\n"}, 1),
        a_fraction_rounds_up=("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        more_than_the_affinity=("0::/\n", {"cpu.max": "3200000 100000\n"}, 8),
        a_parents_quota=("0::/a/b\n", {"a/cpu.max": "250 100", "a/b/cpu.max": "max 100"}, 3),
        version_1=(V1, V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": "200000\n"}, 2),
        version_1_without_a_quota=(V1, V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 8),
    )
    def test_the_lower_of_affinity_and_quota_counts(self, case):
        own_cgroups, files, expected = case
        if own_cgroups:
            self.file("cgroup", own_cgroups)
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.file(name, content)
        with (
            mock.patch.object(cores, "_CGROUP_ROOT", self.folder),
            mock.patch.object(cores, "_OWN_CGROUPS", self.folder / "cgroup"),
            mock.patch.object(os, "sched_getaffinity", return_value=range(8), create=True),
        ):
            self.assertEqual(cores.usable_cores(), expected)

    def test_numpy_gets_the_usable_cores_unless_the_user_has_chosen(self):
        with mock.patch.object(cores, "usable_cores", return_value=1):
            for environment, expected in [({}, "1"), ({"OMP_NUM_THREADS": "3"}, "3")]:
                with mock.patch.dict(os.environ, environment, clear=True):
                    self.assertEqual(cores.thread_settings(), {"OMP_NUM_THREADS": expected})
