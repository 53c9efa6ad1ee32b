from doc_examples import examples_of, run_examples


def test_the_examples_run(tmp_path):
    run_examples(list(examples_of("docs/jax.md")), tmp_path)
