"""Fixes what each condition shows, so that no model runs, and no label can change, while people take part."""

from navstudy.kinds import kind_of
from navstudy.models import Stimulus, Study
from navstudy.services.studies.preflight import material_of, study_tasks


def freeze_conditions(study: Study) -> bool:
    """Make the stimuli of each condition that lacks them and can have them. Says whether all are now ready."""
    config = study.config
    material, all_ready = material_of(config, study_tasks(study)), True
    for condition in study.conditions.filter(ready=False):
        stimuli = kind_of(config).stimuli(condition, config, material)
        if stimuli is None:
            all_ready = False
            continue
        Stimulus.objects.bulk_create(stimuli, batch_size=2000)
        condition.ready = True
        condition.save()
    return all_ready
