"""LiteRT as the peer that results are compared with."""

from ai_edge_litert.interpreter import Interpreter, OpResolverType

_RESOLVERS = {"default": OpResolverType.AUTO, "reference": OpResolverType.BUILTIN_REF}


class LiteRT:
    """A model on LiteRT's default or reference kernels. Inputs and outputs are lists of arrays."""

    def __init__(self, content, kernels="default", **options):
        self.interpreter = Interpreter(
            model_content=content, num_threads=1, experimental_op_resolver_type=_RESOLVERS[kernels], **options
        )
        self.interpreter.allocate_tensors()

    def run(self, inputs):
        """From fresh state."""
        self.interpreter.reset_all_variables()
        return self.stream(inputs)

    def stream(self, inputs):
        """From the state that the last call left."""
        for details, array in zip(self.interpreter.get_input_details(), inputs, strict=True):
            self.interpreter.set_tensor(details["index"], array)
        self.interpreter.invoke()
        return [
            self.interpreter.get_tensor(details["index"]) for details in self.interpreter.get_output_details()
        ]
