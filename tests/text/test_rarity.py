import pytest
import wordfreq

from siftwell.text.rarity import is_known, rarity


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", "the water Contract refund deduplication"), ("it", "di acqua contratto rimborso deduplicazione")],
)
def test_words_are_in_the_order_of_their_rarity(language, words):
    found = [rarity(word, language) for word in words.split()]
    assert found == sorted(set(found))
    assert (found[0], found[-1]) == (0, 1)


@pytest.mark.parametrize(("word", "language"), [("invoice", "en"), ("Straße", "de"), ("合同", "zh"), ("avtale", "no")])
def test_the_lists_are_read_as_their_package_reads_them(word, language):
    frequency = wordfreq.get_frequency_dict(language, "small")[word.casefold()]
    assert rarity(word, language) == pytest.approx((6 - wordfreq.freq_to_zipf(frequency)) / 3)


def test_a_slip_is_unknown_and_a_language_with_no_list_knows_english():
    assert is_known("receive") and not is_known("recieve")
    assert is_known("server", "sw")
