"""Encodes validation requests, and records their responses in a `BatchResult`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter, mul
from typing import ClassVar

from ._encoding import PackedGrid, SendableGrid, build_test_case
from ._verdicts import BatchResult
from .v1 import streetgrid_pb2 as pb

VALIDATE_BLOCKS_METHOD = "/streetgrid.v1.ValidationService/ValidateBlocks"
VALIDATE_BATCH_METHOD = "/streetgrid.v1.ValidationService/ValidateBatch"
# The two possible one-verdict responses for a valid grid. Each ends with its outcome byte.
SERIALIZED_VALID_VERDICTS = [
    pb.ValidateBatchResponse(verdicts=[pb.Verdict(outcome=outcome)]).SerializeToString()
    for outcome in (pb.OUTCOME_PATH, pb.OUTCOME_NO_PATH)
]


@dataclass
class Request(ABC):
    """The payload of one call, which contains some or all of the grids of one batch."""

    METHOD: ClassVar[str]

    offsets: Sequence[int]
    """The offset of each grid in the batch, in ascending order."""

    @abstractmethod
    def encode(self) -> bytes: ...

    @abstractmethod
    def list_grids(self) -> Sequence[SendableGrid]: ...

    @abstractmethod
    def record_response(self, data: bytes, result: BatchResult) -> list["Request"]:
        """Adds the response to `result`, and returns any follow-up requests to send."""


@dataclass
class BlockRequest(Request):
    """A request to `ValidateBlocks`, which is the fastest RPC for packed grids."""

    METHOD = VALIDATE_BLOCKS_METHOD

    cells: bytes
    row_counts: list[int]
    """The row count of each grid, or a single row count that applies to all grids."""
    column_counts: list[int]
    """The column counts. This list has the same length as `row_counts`."""

    def encode(self) -> bytes:
        row_counts = self.row_counts
        column_counts = self.column_counts
        # Encoding one shape for all grids is faster than encoding a shape for each.
        if are_all_equal(row_counts) and are_all_equal(column_counts):
            row_counts = row_counts[:1]
            column_counts = column_counts[:1]
        request = pb.ValidateBlocksRequest(
            cells=self.cells, row_counts=row_counts, column_counts=column_counts
        )
        return request.SerializeToString()

    def list_grids(self) -> list[PackedGrid]:
        return self._extract_grids(range(len(self.offsets)))

    def record_response(self, data: bytes, result: BatchResult) -> list[Request]:
        response = pb.ValidateBlocksResponse.FromString(data)
        outcomes = response.outcomes
        result.record_outcomes(self.offsets, outcomes)
        for index, error in response.errors.items():
            result.record_error(self.offsets[index], error)

        # The response lists only the first 100 errors. To get the other errors, resend those
        # invalid grids to `ValidateBatch`.
        omitted_error_indices = find_invalid_indices(outcomes)[len(response.errors) :]
        if not omitted_error_indices:
            return []
        offsets = [self.offsets[index] for index in omitted_error_indices]
        return [CaseRequest(offsets, self._extract_grids(omitted_error_indices))]

    def _extract_grids(self, indices: Sequence[int]) -> list[PackedGrid]:
        """Returns the grids at `indices`, which are indices in this request, not in the batch."""
        repeat_count = len(self.offsets) if len(self.row_counts) == 1 else 1
        row_counts = self.row_counts * repeat_count
        column_counts = self.column_counts * repeat_count
        starts = list(accumulate(map(mul, row_counts, column_counts), initial=0))
        grids = []
        for index in indices:
            cells = self.cells[starts[index] : starts[index + 1]]
            grids.append(PackedGrid(cells, row_counts[index], column_counts[index]))
        return grids


class BaseCaseRequest(Request):
    """A request to `ValidateBatch`, which accepts text and returns every error."""

    METHOD = VALIDATE_BATCH_METHOD

    def record_response(self, data: bytes, result: BatchResult) -> list[Request]:
        if valid_outcomes := extract_valid_outcomes(data):
            result.record_outcomes(self.offsets, valid_outcomes)
            return []
        verdicts = pb.ValidateBatchResponse.FromString(data).verdicts
        outcomes = bytes(map(attrgetter("outcome"), verdicts))
        result.record_outcomes(self.offsets, outcomes)
        for index in find_invalid_indices(outcomes):
            result.record_error(self.offsets[index], verdicts[index].error)
        return []


@dataclass
class CaseRequest(BaseCaseRequest):
    """A request to `ValidateBatch` with one `TestCase` for each packed or text grid."""

    grids: Sequence[SendableGrid]

    def encode(self) -> bytes:
        return pb.ValidateBatchRequest(cases=map(build_test_case, self.grids)).SerializeToString()

    def list_grids(self) -> Sequence[SendableGrid]:
        return self.grids


def build_block_request(offsets: Sequence[int], grids: Sequence[PackedGrid]) -> BlockRequest:
    return BlockRequest(
        offsets,
        cells=b"".join(grid.cells for grid in grids),
        row_counts=[grid.row_count for grid in grids],
        column_counts=[grid.column_count for grid in grids],
    )


def split_request(request: Request) -> list[Request]:
    """Divides a request of at least two grids in half."""
    middle = len(request.offsets) // 2
    halves = [slice(middle), slice(middle, None)]
    if isinstance(request, BlockRequest):
        packed_grids = request.list_grids()
        return [build_block_request(request.offsets[half], packed_grids[half]) for half in halves]
    grids = request.list_grids()
    return [CaseRequest(request.offsets[half], grids[half]) for half in halves]


def extract_valid_outcomes(response: bytes) -> bytes | None:
    """Returns the outcomes in a `ValidateBatch` response, without a Python object per verdict.

    Returns `None` unless `response` is a concatenation of SERIALIZED_VALID_VERDICTS.
    """
    verdict_length = len(SERIALIZED_VALID_VERDICTS[0])
    if sum(map(response.count, SERIALIZED_VALID_VERDICTS)) * verdict_length != len(response):
        return None
    return response[verdict_length - 1 :: verdict_length]


def find_invalid_indices(outcomes: bytes) -> list[int]:
    indices = []
    index = -1
    while (index := outcomes.find(pb.OUTCOME_INVALID_GRID, index + 1)) >= 0:
        indices.append(index)
    return indices


def are_all_equal(values: list[int]) -> bool:
    return values == values[:1] * len(values)
