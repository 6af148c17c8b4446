import re
from xml.etree import ElementTree

from django.conf import settings

from navcore.errors import InputError
from navstudy.models import Participant
from navstudy.recruitment.link import Entry, PlainLink

TIMEOUT_SECONDS = 20
ALREADY_CREDITED = re.compile(r"already\b[^.]*\b(credit|granted)|credit[^.]*\balready", re.IGNORECASE)


class Sona(PlainLink):
    name = "SONA"
    id_parameter = "survey_code"
    id_pattern = r"[0-9]{2,7}"

    def link(self, url: str) -> str:
        return f"{url}?{self.id_parameter}=%SURVEY_CODE%"

    def reopens(self, known: Participant, entry: Entry) -> bool:
        return False  # a few digits can be guessed

    def grant_credit(self, token: str, survey_code: str) -> None:
        """Called from the server, so the token never reaches a browser. It is in the URL, which errors never quote."""
        import httpx

        if not self.settings.sona_school or not self.settings.sona_experiment_id:
            raise InputError("Enter the SONA school and experiment id first.")
        url = f"{settings.SONA_URL.format(school=self.settings.sona_school)}/services/SonaAPI.svc/WebstudyCredit"
        query = {
            "experiment_id": str(self.settings.sona_experiment_id),
            "credit_token": token,
            "survey_code": survey_code,
        }
        try:
            reply = ElementTree.fromstring(
                httpx.get(url, params=query, timeout=TIMEOUT_SECONDS).raise_for_status().content
            )
        except (httpx.HTTPError, ElementTree.ParseError) as error:
            raise InputError(f"SONA gave no usable answer ({type(error).__name__}).") from None
        if reply.findtext(".//{*}credit_status") != "G":
            errors = " ".join(text.strip() for found in reply.iterfind(".//{*}Errors") for text in found.itertext())
            if ALREADY_CREDITED.search(errors):  # by an earlier call whose answer was lost, or by hand
                return
            raise InputError(f"SONA refused: {errors.replace(token, '…').strip()[:150] or 'it gave no reason'}")
