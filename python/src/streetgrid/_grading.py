"""Builds and reads the messages of `GradingService` calls."""

from collections.abc import Iterable, Mapping

from ._encoding import RejectedGrid
from .v1 import streetgrid_pb2 as pb


def build_mark_request(seed: str, answers: Mapping[str, bool | None]) -> pb.MarkAnswersRequest:
    """Builds the request. As in `streetgrid grade`, an answer of `None` counts as false."""
    booleans = {case_id: False if answer is None else answer for case_id, answer in answers.items()}
    return pb.MarkAnswersRequest(seed=seed, answers=booleans)


def build_rejected_explanation(grid: RejectedGrid) -> pb.ExplainResponse:
    """Builds the response for an unsendable grid, in the server's format for an invalid grid."""
    verdict = pb.Verdict(outcome=pb.OUTCOME_INVALID_GRID, error=grid.build_error())
    return pb.ExplainResponse(verdict=verdict)


def list_cases(responses: Iterable[pb.GenerateTestsResponse]) -> list[pb.TestCase]:
    return [case for response in responses for case in response.cases]
