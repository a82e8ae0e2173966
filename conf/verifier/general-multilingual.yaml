defaults: [checker, _self_]
model: MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7@b5113eb38ab63efdd7f280f8c144ea8b13f978ce
temperature: 2.83
nei_temperature: 3.56
