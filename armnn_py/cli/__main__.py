from armnn_py.cli import main

main(prog_name="armnn-py")
