"""Needs only Python's own library, and runs on any backend."""

import unittest
from ctypes import c_uint32

import binding as yoke
from binding import check, library, make

VALUES = [float(i) for i in range(1000)]


class ThroughCtypes(unittest.TestCase):
    def setUp(self) -> None:
        module = yoke.compile_module()
        self.addCleanup(library.yoke_module_destroy, module)
        self.kernel = yoke.kernel_of(module)
        self.block = yoke.upload(VALUES)
        self.addCleanup(library.yoke_free, self.block)

    def test_a_batch_runs_on_a_guarded_stream(self) -> None:
        check(library.yoke_stream_synchronize(None))
        stream = make(library.yoke_stream_create, 0, 0)
        self.addCleanup(library.yoke_stream_destroy, stream)
        with yoke.stream_guard(stream):
            self.assertEqual(make(library.yoke_stream_get, 0).value, stream.value)
            check(library.yoke_batch_begin(None))
            for amount in range(40):
                yoke.add(self.kernel, self.block, amount, len(VALUES))
            check(library.yoke_batch_end(None))
            self.assertEqual(yoke.download(self.block, len(VALUES)), [v + 780 for v in VALUES])
        self.assertNotEqual(make(library.yoke_stream_get, 0).value, stream.value)

    def test_an_integer_for_a_float_is_refused_and_nothing_runs(self) -> None:
        with self.assertRaises(yoke.Failure) as caught:
            yoke.launch(self.kernel, yoke.covering(1000), self.block, c_uint32(1), c_uint32(1000))
        self.assertEqual(caught.exception.status, "YOKE_ERROR_LAUNCH_REFUSED")
        self.assertEqual(caught.exception.rule, "YOKE_RULE_ARGUMENT_KIND")
        self.assertEqual(caught.exception.argument, 1)
        self.assertEqual(yoke.download(self.block, len(VALUES)), VALUES)

    def test_a_refusal_gives_both_figures(self) -> None:
        with self.assertRaises(yoke.Failure) as caught:
            yoke.launch(self.kernel, yoke.covering(1000), self.block)
        self.assertEqual((caught.exception.asked, caught.exception.allowed), (1, 3))


if __name__ == "__main__":
    unittest.main()
