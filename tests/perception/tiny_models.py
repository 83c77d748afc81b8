"""Models of the real architectures, with a few random weights, saved as a hub would serve them."""

import tokenizers
import torch
import transformers as hf

_SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
_VISION = _SMALL | {"intermediate_size": 16, "image_size": 32, "patch_size": 16}
_SIZE = {"height": 32, "width": 32}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "photo", "of", "sofa"]


def _saved(folder, model, processor):
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def _tokenizer(template):
    vocabulary = {word: index for index, word in enumerate(WORDS)}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    core.normalizer = tokenizers.normalizers.Lowercase()
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    ends = [("[CLS]", 2), ("[SEP]", 3)]
    core.post_processor = tokenizers.processors.TemplateProcessing(template, special_tokens=ends)
    names = dict(zip(("pad_token", "unk_token", "bos_token", "eos_token"), WORDS, strict=False))
    return hf.PreTrainedTokenizerFast(tokenizer_object=core, **names)


@torch.no_grad()
def blip2(folder):
    """Says "sofa" for ever."""
    tokenizer = _tokenizer("[CLS] $A")
    processor = hf.Blip2Processor(hf.BlipImageProcessor(size=_SIZE), tokenizer, num_query_tokens=2)
    text = {"model_type": "opt", "vocab_size": 9, "ffn_dim": 16, "word_embed_proj_dim": 16}
    config = hf.Blip2Config(
        vision_config=_VISION,
        qformer_config=_SMALL | {"intermediate_size": 16, "vocab_size": 9},
        text_config=_SMALL | text | {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3},
        num_query_tokens=2,
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    model = hf.Blip2ForConditionalGeneration(config)
    last_norm = model.language_model.model.decoder.final_layer_norm
    last_norm.weight.zero_()
    last_norm.bias.fill_(1)
    model.get_input_embeddings().weight[WORDS.index("sofa")] = 1
    return _saved(folder, model, processor)


@torch.no_grad()
def blip(folder):
    """Says "sofa" for ever."""
    text = {"intermediate_size": 16, "vocab_size": 8, "bos_token_id": 2, "sep_token_id": 3}
    model = hf.BlipForConditionalGeneration(
        hf.BlipConfig(vision_config=_VISION, text_config=_SMALL | text)
    )
    model.text_decoder.cls.predictions.bias[WORDS.index("sofa")] = 99
    processor = hf.BlipProcessor(hf.BlipImageProcessor(size=_SIZE), _tokenizer("[CLS] $A [SEP]"))
    return _saved(folder, model, processor)


@torch.no_grad()
def mask2former(folder, sees_objects=True):
    """Each of its three queries covers the whole picture."""
    backbone = hf.SwinConfig(
        embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_indices=[1, 2, 3, 4]
    )
    sizes = ("feature_size", "mask_feature_size", "hidden_dim", "encoder_feedforward_dim")
    config = hf.Mask2FormerConfig(
        backbone_config=backbone,
        **dict.fromkeys((*sizes, "dim_feedforward"), 32),
        encoder_layers=1,
        decoder_layers=2,
        num_attention_heads=2,
        num_queries=3,
        num_labels=1,
    )
    model = hf.Mask2FormerForUniversalSegmentation(config)
    model.class_predictor.bias[0 if sees_objects else 1] = 99
    embedder = model.model.transformer_module.decoder.mask_predictor.mask_embedder
    for layer in (
        embedder.layers[-1].layers[0],
        model.model.pixel_level_module.decoder.mask_projection,
    ):
        layer.weight.zero_()
        layer.bias.fill_(1)
    return _saved(folder, model, hf.Mask2FormerImageProcessor(size={"height": 64, "width": 64}))


@torch.no_grad()
def depth_anything(folder, kind="metric"):
    """Sees a flat wall 2 m ahead."""
    backbone = hf.Dinov2Config(
        **_SMALL | {"num_hidden_layers": 2},
        image_size=28,
        out_indices=[1, 2],
        reshape_hidden_states=False,
    )
    config = hf.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        reassemble_factors=[2, 1],
        neck_hidden_sizes=[4, 4],
        fusion_hidden_size=4,
        head_hidden_size=4,
        depth_estimation_type=kind,
        max_depth=4,
    )
    model = hf.DepthAnythingForDepthEstimation(config)
    model.head.conv3.weight.zero_()
    model.head.conv3.bias.zero_()
    return _saved(folder, model, hf.DPTImageProcessor(size={"height": 28, "width": 28}))
