import copy

import pytest
import torch

from navmodels.threads import one_thread
from speaker.pex.model import LanguageModel


@pytest.fixture(scope="module", autouse=True)
def single_threaded():
    with one_thread():
        yield


@pytest.fixture(scope="session")
def smol():
    return LanguageModel.load(device="cpu")


@pytest.fixture(scope="session")
def shallow_folder(smol, tmp_path_factory):
    """The real model's first two layers, for tests that train or that load a model many times."""
    config = copy.deepcopy(smol.network.config)
    config.num_hidden_layers = 2
    with torch.device("meta"):
        network = type(smol.network)(config)
    network.load_state_dict(smol.network.state_dict(), strict=False, assign=True)
    network.tie_weights()
    folder = tmp_path_factory.mktemp("shallow")
    network.save_pretrained(folder)
    smol.tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def shallow(shallow_folder):
    return LanguageModel.load(shallow_folder, "cpu")
