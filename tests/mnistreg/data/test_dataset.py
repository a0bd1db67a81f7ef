import numpy as np
import pytest

from mnistreg import DataError, Dataset, Settings

TRAIN = np.array([[1.0, 0.1, 100], [2, 0.1, 300], [6, 0.1, 200]])
TEST = np.array([[3.0, 5, 200]])
RAW = Dataset(TRAIN, np.array([0, 1, 0]), TEST, np.array([1]), ("a", "b"))


def test_standardising_uses_the_training_set_alone():
    data = RAW.standardise()
    np.testing.assert_allclose(data.train_x.mean(axis=0), 0, atol=1e-15)
    np.testing.assert_allclose(data.train_x.std(axis=0), [1, 0, 1])
    assert data.test_x.tolist() == [[0, 0, 0]]
    assert (data.standardised, RAW.standardised) == (True, False)


def test_standardised_data_keeps_its_raw_values_and_is_not_scaled_again():
    data = RAW.standardise()
    assert data.raw is data.standardise().raw is RAW.raw is RAW
    settings = Settings(batch_size=1, step_size=1)
    assert (settings.scale(data), settings.scale(RAW)) == (1, 300)


@pytest.mark.parametrize(
    ("values", "is_constant"),
    [
        ([0.3, 0.1 + 0.2], True),
        ([1.0, 0.999999999999999], True),
        ([-1e6 / 3, -1e6 * (1 - 2 / 3)], True),
        (np.float32([0.3, np.nextafter(np.float32(0.3), 1)]), True),
        ([1e-20, 2e-20], False),
        ([47.1234567, 47.1234568], False),
        ([1e15, 1e15 + 1], False),
        (np.float32([2**24 - 1, 2**24]), False),
    ],
)
def test_rounding_is_no_feature(values, is_constant):
    x, y = np.tile(values, 2)[:, None], np.arange(4) % 2
    assert values[0] != values[1]
    found = Dataset(x, y, x, y, ("a", "b")).standardise().train_x
    np.testing.assert_allclose(abs(found), 0 if is_constant else 1, atol=1e-6)


def test_a_name_for_each_feature():
    with pytest.raises(DataError, match="3 names"):
        Dataset(TRAIN, RAW.train_y, TEST, RAW.test_y, ("a", "b"), feature_names=("x",))
