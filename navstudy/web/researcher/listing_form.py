from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from navstudy.models import ProlificStudy, Study
from navstudy.recruitment.prolific_draft import Listing
from navstudy.web.researcher.text_fields import Prose


def several(label: str, help_text: str = "") -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(required=False, label=label, help_text=help_text, widget=widget)


class ListingForm(forms.Form):
    name = forms.CharField(max_length=255, label="Title")
    description = Prose(max_length=10_000, help_text="What they will do. Leave a blank line between paragraphs.")
    places = forms.IntegerField(min_value=1, max_value=100_000, help_text="The quota here is raised to match.")
    reward = forms.DecimalField(min_value=Decimal("0.01"), max_value=10_000, decimal_places=2)
    minutes = forms.IntegerField(min_value=1, max_value=1440, label="Estimated minutes")
    devices = forms.MultipleChoiceField(
        choices=[(name, name.capitalize()) for name in ("desktop", "tablet", "mobile")],
        widget=forms.CheckboxSelectMultiple,
    )
    countries = several("Living in", "None ticked is any country.")
    languages = several("Fluent in", "Any one of those ticked.")
    earlier_studies = several("Not in my earlier studies", "Anyone who took part in a ticked study is left out.")
    approval_rate = forms.IntegerField(required=False, min_value=1, max_value=100, label="Lowest approval rate, %")
    approve_automatically = forms.BooleanField(required=False, label="Approve everyone who completes, unreviewed")

    def __init__(self, data: QueryDict | None, study: Study, side: ProlificStudy) -> None:
        config, self.options = study.config, side.options
        usual = {"name": config.title, "places": config.quota, "devices": ["desktop"]}
        cents = side.listing["reward"] if side.listing else round(100 * (config.recruitment.reward or 0))
        super().__init__(data, initial=(side.listing or usual) | {"reward": f"{cents / 100:.2f}" if cents else None})
        self.fields["reward"].label = f"Reward, {self.options['currency']}"
        self.fields["reward"].help_text = f"Prolific asks for at least {self.options['minimum'] / 100:.2f} an hour" + (
            f", and recommends {self.options['recommended'] / 100:.2f}." if self.options["recommended"] else "."
        )
        for name in ("countries", "languages", "earlier_studies", "approval_rate"):
            if not self.options[name]:  # the workspace does not offer it
                del self.fields[name]
            elif isinstance(field := self.fields[name], forms.MultipleChoiceField):
                field.choices = self.options[name]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if "reward" in values and "minutes" in values:
            least = -(-self.options["minimum"] * values["minutes"] // 60)
            if 100 * values["reward"] < least:
                self.add_error("reward", f"For {values['minutes']} minutes, Prolific's minimum is {least / 100:.2f}.")
        return values

    def listing(self) -> Listing:
        return Listing.model_validate(self.cleaned_data | {"reward": int(100 * self.cleaned_data["reward"])})
