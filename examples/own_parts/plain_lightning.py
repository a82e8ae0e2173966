"""Train with Lightning alone, and make a claimlab model of the result: python plain_lightning.py [FILE [MODEL]]"""

import sys
from pathlib import Path

from lightning.pytorch import Trainer
from my_training import HumbleClassifier

import claimlab

train = sys.argv[1] if len(sys.argv) > 1 else Path(claimlab.__file__).parent / "demo/claims.csv"
encoder = sys.argv[2] if len(sys.argv) > 2 else "sentence-transformers/all-MiniLM-L6-v2"

data = claimlab.ClaimsDataModule.from_files(train, batch_size=16)
module = HumbleClassifier.from_pretrained(encoder, data, optimizer={"lr": 2e-4}, humility=0.2)
Trainer(max_epochs=3).fit(module, datamodule=data)

model = claimlab.Model.assemble(data.task, {"encoder": claimlab.EncoderScorer.from_module(module)})
model.save("runs/plain")
print(claimlab.load("runs/plain").predict(["Paris is not in France."])[0].label)
