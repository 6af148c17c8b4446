from navstudy.recruitment.link import PlainLink


class Connect(PlainLink):
    """CloudResearch Connect adds its parameters to the link by itself."""

    name = "CloudResearch Connect"
    id_parameter = "participantId"
    id_pattern = r"[A-Za-z0-9_-]{1,64}"
    submission_parameter = "assignmentId"

    def exit_url(self, exit: str, code: str) -> str | None:
        return self.settings.completion_url if exit == "completed" else self.settings.screen_out_url
