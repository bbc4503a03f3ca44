"""Check the model named on the command line, and run it on the JSON rows of standard input."""

import json
import sys

import numpy as np
import onnx
import onnxruntime


def main() -> None:
    model = onnx.load(sys.argv[1])
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        sys.argv[1], options, providers=["CPUExecutionProvider"]
    )
    features = np.array(json.load(sys.stdin), dtype=np.float32)
    probability, outputs = session.run(
        ["probability", "outputs"], {"features": features}
    )
    spoilt = features[:1].copy()
    spoilt[0, 0] = np.nan
    (answer,) = session.run(["probability"], {"features": spoilt})
    int8 = [t for t in model.graph.initializer if t.data_type == onnx.TensorProto.INT8]
    result = {
        "Probability": probability.tolist(),
        "Outputs": outputs.tolist(),
        "AnswersNaN": bool(np.isnan(answer[0])),
        "Int8Bytes": sum(len(t.raw_data) for t in int8),
        "Metadata": session.get_modelmeta().custom_metadata_map,
    }
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
