"""The GitHub repositories of Lexibank datasets."""

DEFAULT_OWNER = "lexibank"
# Based on etc/lexibank.tsv of lexibank-analysed, which has no valid owner for keypano and an
# outdated one for blumpanotacana.
DATASETS_BY_OWNER = {
    "cldf-datasets": ["mattercariban"],
    "digling": ["chingelong", "gaotb", "servamalagasy"],
    "intercontinental-dictionary-series": [
        *("idssegmented", "keypano", "lindseyende", "spagnolmaltese", "visserkalamang"),
        "yuchinese",
    ],
    "kpaam-cam": ["ndanda"],
    "languageorphans": ["heathdogon"],
    "pano-takanan-history": ["blumpanotacana", "cerronpalominomochica"],
    "phonemica": ["kimkokborok", "needhammuishaung"],
    "SequenceComparison": [
        *("blustaustronesian", "dunnielex", "hattorijaponic", "houchinese"),
        *("kesslersignificance", "listsamplesize", "starostinpie", "zhivlovobugrian"),
    ],
    "tupian-language-resources": ["kahd"],
}


def get_repository(name: str) -> str:
    """Return the repository of the dataset `name`, as OWNER/NAME."""
    owners = (owner for owner, names in DATASETS_BY_OWNER.items() if name.lower() in names)
    return f"{next(owners, DEFAULT_OWNER)}/{name}"
