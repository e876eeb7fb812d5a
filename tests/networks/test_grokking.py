from tensor_computer.agents.networks import grokking


def test_a_resumed_run_keeps_its_trained_transformer(train, tmp_path, monkeypatch):
    settings = ["addition.modulus=11", "job.width=8", "job.steps=20", "job.search_seconds.after=0", "device=cpu"]
    _, whole, _ = train("+experiment=grokking", *settings)
    monkeypatch.delattr(grokking, "train")
    status, resumed, printed = train(f"resume={tmp_path / 'run'}")
    assert resumed["after"]["transformer"]["train_accuracy"] == whole["after"]["transformer"]["train_accuracy"]
    assert status == 1
    assert "had not grokked after 20 steps" in printed
