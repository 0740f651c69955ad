"""Questions about the course."""

from fastapi import APIRouter
from pydantic import BaseModel

from piecework.course.ask import Answer, ask
from piecework.lab import limits
from piecework.lab.workspace import WorkspaceDep

router = APIRouter(tags=["course"])


class AskRequest(BaseModel):
    question: str


@router.post("/ask")
def answer(asked: AskRequest, workspace: WorkspaceDep) -> Answer:
    """The course's best passages, and a written answer if the lab was started with `--llm-url`."""
    limits.check("the question", len(asked.question), limits.QUESTION_CHARACTERS, "characters", "shorten it")
    return ask(asked.question, workspace.settings.endpoint)
