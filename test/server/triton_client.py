"""Uses a server through NVIDIA's own client, and prints what it got as JSON."""

import json
import sys

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

address, token = sys.argv[1:]
given = json.load(sys.stdin)
client = triton.InferenceServerClient(address)
headers = {"Authorization": f"Bearer {token}"}


def infer(model, arrays, outputs, binary, **options):
    inputs = [
        triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(
            array, binary
        )
        for name, array in arrays.items()
    ]
    asked = [triton.InferRequestedOutput(name, binary) for name in outputs]
    result = client.infer(model, inputs, outputs=asked, headers=dict(headers), **options)
    return {name: result.as_numpy(name) for name in outputs}


def plain(value):
    if isinstance(value, np.ndarray):
        return [plain(item) for item in value.tolist()]
    if isinstance(value, bytes):
        return value.decode()
    return None if isinstance(value, float) and np.isnan(value) else value


def round_trip(model, arrays, binary):
    encoded = infer(model, arrays, ["codes", "scores"], binary, request_compression_algorithm="gzip")
    decoded = infer(model, {"codes": encoded["codes"]}, list(arrays), binary)
    return {name: plain(array) for name, array in {**encoded, **decoded}.items()}


def refusal(call):
    try:
        call()
    except InferenceServerException as error:
        return [error.status(), error.message()]


images = {"rows": np.array(given["images"], np.uint8)}
people = {
    name: np.array([row[name] for row in given["people"]], dtype)
    for name, dtype in [("age", np.int64), ("height", np.float64), ("city", object), ("member", bool)]
}
report = {
    "ready": [
        client.is_server_live(),
        client.is_server_ready(),
        client.is_model_ready("images", headers=headers),
    ],
    "server": client.get_server_metadata(headers),
    "metadata": client.get_model_metadata("images", headers=headers),
    "images": [round_trip("images", images, binary) for binary in (False, True)],
    "people": [round_trip("people", people, binary) for binary in (False, True)],
    "refusals": [
        refusal(client.get_server_metadata),
        refusal(lambda: infer("absent", images, ["codes"], True)),
        refusal(lambda: infer("images", {"rows": np.zeros((1, 3), np.uint8)}, ["codes"], True)),
    ],
}
json.dump(report, sys.stdout)
