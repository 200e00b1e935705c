"""LiteRT, the peer that results are compared with."""

from ai_edge_litert.interpreter import Interpreter, OpResolverType

_RESOLVERS = {"default": OpResolverType.AUTO, "reference": OpResolverType.BUILTIN_REF}
KERNELS = tuple(_RESOLVERS)


class LiteRT:
    """A model on one of LiteRT's sets of kernels. Inputs and outputs are lists of arrays."""

    def __init__(self, content, kernels="default"):
        self.interpreter = Interpreter(
            model_content=content, num_threads=1, experimental_op_resolver_type=_RESOLVERS[kernels]
        )
        self.interpreter.allocate_tensors()

    def run(self, inputs):
        """From fresh state."""
        self.interpreter.reset_all_variables()
        return self.stream(inputs)

    def stream(self, inputs):
        """From the state that the last call left."""
        interpreter = self.interpreter
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]
