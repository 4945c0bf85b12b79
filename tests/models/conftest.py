import pytest

import fitdoctor as fd


@pytest.fixture(scope="session")
def diagnosed(tmp_path_factory):
    """A diagnosis in which no fit failed, and all of whose advice can be fitted as it stands."""
    cache = tmp_path_factory.mktemp("cache")  # so that the rivals are fitted once for each table

    def diagnose(model, X, y, cv=2, **options):
        found = fd.diagnose(model, X, y, cv=cv, n_jobs=1, cache=cache, **options)
        assert not found.run.failures
        advised = [*found.remedies, *filter(None, [found.own_treatment])]
        for code, estimator in {one.code: one.estimator for one in advised if one.code}.items():
            pasted = {"model": model}
            exec(code, pasted)
            assert type(pasted["improved"]) is type(estimator)
            assert len(pasted["improved"].fit(X, y).predict(X)) == len(y)
        found.estimator.fit(X, y)
        return found

    return diagnose
