from piecework.stages.sharing import shared, sharing


def test_results_are_shared_only_within_a_block_and_for_the_very_same_arguments():
    copied, items = shared(list), [1]
    with sharing():
        first = copied(items)
        with sharing():
            assert copied(items) is first
        assert copied([1]) is not first
        assert [copied([number]) for number in range(9)] == [[number] for number in range(9)]
    assert copied(items) is not first
