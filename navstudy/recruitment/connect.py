from navstudy.recruitment.link import PlainLink


class Connect(PlainLink):
    """CloudResearch Connect adds its parameters to the link by itself."""

    name = "CloudResearch Connect"
    id_parameter = "participantId"
    id_pattern = r"[A-Za-z0-9_-]{1,64}"
    submission_parameter = "assignmentId"

    def exit_url(self, exit: str, code: str) -> str | None:
        """Connect pays whoever reaches the screen-out address, so refusals and failed checks never go there."""
        return {
            "completed": self.settings.completion_url,
            "screened_out": self.settings.screen_out_url,
            "failed_check": self.settings.failed_check_url,
        }.get(exit)
