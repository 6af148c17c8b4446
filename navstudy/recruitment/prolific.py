from urllib.parse import urlencode

from django.conf import settings

from navstudy.recruitment.link import PlainLink


class Prolific(PlainLink):
    name = "Prolific"
    id_parameter = "PROLIFIC_PID"
    submission_parameter = "SESSION_ID"
    id_pattern = submission_pattern = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"

    def link(self, url: str) -> str:
        fields = {self.id_parameter: "PROLIFIC_PID", "STUDY_ID": "STUDY_ID", self.submission_parameter: "SESSION_ID"}
        return f"{url}?" + "&".join(f"{name}={{{{%{field}%}}}}" for name, field in fields.items())

    def exit_url(self, exit: str, code: str) -> str:
        return f"{settings.PROLIFIC_APP_URL}/submissions/complete?{urlencode({'cc': code})}"
