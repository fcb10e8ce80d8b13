"""What the default grant for one command goes on to cover. The commands here are only ever parsed."""

from dataclasses import replace

import pytest

from sayso.hub.requests.risk_assessment import shell_query
from sayso.policy import rules
from tests.support.git import init

# (granted for, also covers, still gets a card)
GRANTS = [
    # Where a prefix would be too wide
    (
        "gcloud compute instances list",
        ["gcloud compute instances list --format json"],
        ["gcloud compute instances delete web", "gcloud compute instances list --project other"],
    ),
    ("rg TODO", ["rg -n FIXME src"], ["rg --pre ./x.sh TODO", "rg TODO ../other"]),
    ("git log", ["git log --oneline -5"], ["git log --output=src/app.py"]),
    ("cargo build", ["cargo build --release -p cli"], ["cargo build --manifest-path ../other/Cargo.toml"]),
    ("just test", ["just test 2>&1 | tail"], ["just test release"]),
    # A virtual environment
    (
        "source .venv/bin/activate && pytest -q",
        ["source .venv/bin/activate; pytest tests -x | tail", "pytest"],
        [
            "source other/bin/activate && pytest",
            "source ../.venv/bin/activate && pytest",
            "source .venv/bin/activate x && pytest",
            "source .venv/bin/activate && pip install x",
            "source setup.sh && pytest",
        ],
    ),
    # Shapes
    (
        "gh api repos/acme/shop/pulls/1",
        ["gh api repos/acme/shop/issues --paginate"],
        [
            "gh api repos/acme/other/issues",
            "gh api repos/acme/shop/issues -f title=x",
            "gh api repos/acme/shop/../other/issues",
        ],
    ),
    (
        "gh api repos/acme/shop/issues/1/comments -f body=Done",
        ["gh api repos/acme/shop/issues/2/comments -f body=Thanks"],
        [
            "gh api repos/acme/other/issues/1/comments -f body=Done",
            "gh api repos/acme/shop/issues/1/comments -F body=@notes.md",
        ],
    ),
    (
        "curl -s https://example.com/a",
        ["curl -fsSL https://example.com/b/c"],
        [
            "curl https://example.org/a",
            "curl 'https://example.com/a?q=1'",
            "curl -d x https://example.com/a",
            "curl -X POST https://example.com/a",
            "curl -o src/a https://example.com/a",
        ],
    ),
    (
        "git push -u origin fix/login",
        ["git push origin feat/cart"],
        [
            "git push origin main",
            "git push origin release/2",
            "git push origin v1.2",
            "git push other fix/login",
            "git push origin fix/login:main",
            "git push -f origin fix/login",
        ],
    ),
    (
        "git fetch origin main",
        ["git fetch -q origin fix/login"],
        ["git fetch other main", "git fetch origin main:main", "git fetch --upload-pack=./x origin main"],
    ),
    # git and GitHub
    ("git tag -l v1", ["git tag -l", "git tag --list 'v2*'"], ["git tag v1", "git tag -a v1 -m One"]),
    ("git branch --list old", ["git branch -a"], ["git branch old", "git branch -m old new"]),
    ("git branch -a --list old", ["git branch"], ["git branch old"]),
    ("git diff", ["git -C src diff", "git grep -C 3 total"], ["git diff -C src ../other", "git -C .. diff"]),
    ("git switch -c fix/a", ["git switch -c fix/b"], ["git switch main"]),
    ("git pull --ff-only", ["git pull -q --ff-only"], ["git pull"]),
    (
        "git commit -m One",
        ["git commit -qm Two"],
        ["git commit --amend -m Two", "git commit --no-verify -m Two"],
    ),
    (
        "gh pr edit 1 --add-label bug",
        ["gh pr edit 1 --add-label bug 2>&1 | tail"],
        ["gh pr edit 2 --add-label bug --body ''"],
    ),
    (
        "gh pr view 1",
        ["gh pr checks 2"],
        ["gh pr view 1 -R acme/other", "gh pr view https://github.com/acme/other/pull/1"],
    ),
    ("gh run download 1 -D logs", ["gh run download 1 -D logs -n unit"], ["gh run download 1"]),
    # JavaScript
    (
        "npm test",
        ["npm test -- -t cart --reporter=dot"],
        [
            "npm test -- -u",
            "npm test -- --reporter /tmp/x.js",
            "npm test --prefix ../other",
            "npm run deploy",
        ],
    ),
    (
        "npm run lint",
        ["npm run lint -- --quiet src"],
        ["npm run lint -- --fix", "npm run lint:fix", "npm run lint --cache=/opt/x"],
    ),
    ("npm audit", ["npm audit --json"], ["npm audit fix"]),
    ("npm install", ["npm install --no-audit"], ["npm install left-pad", "npm install -g"]),
    (
        "npx vitest run",
        ["npx vitest run src -t cart --reporter=verbose"],
        ["npx vitest run -u", "npx vitest run --reporter ./x.js", "npx vitest init"],
    ),
    (
        "npx tsc --noEmit",
        ["npx tsc --noEmit -p tsconfig.json --pretty false"],
        ["npx tsc", "npx tsc --noEmit false", "npx tsc --noEmit -p /tmp/other"],
    ),
    ("npx tsc --outDir dist", ["npx tsc --outDir dist --strict"], ["npx tsc"]),
    (
        "npx eslint src",
        ["npx eslint . --format json"],
        ["npx eslint src --fix", "npx eslint src -f /tmp/x.js"],
    ),
    ("npx prettier --check .", ["npx prettier --check src"], ["npx prettier --write ."]),
    ("npx jest --listTests", ["npx jest --listTests src"], ["npx jest"]),
    (
        "npx playwright test",
        ["npx playwright test e2e --project=firefox"],
        ["npx playwright test --project=production", "npx playwright test -u"],
    ),
    ("pnpm run clean", ["pnpm -C src run clean"], ["pnpm run clean --dir src", "pnpm -r run clean"]),
    ("npx turbo run build -F web", ["npx turbo run build -F api"], ["npx turbo run build migrate -F web"]),
    (
        "npx turbo run build migrate -F web",
        ["npx turbo run build migrate -F web --continue"],
        ["npx turbo run build migrate -F api"],
    ),
    # Python
    (
        "pytest -q tests/test_cart.py",
        ["pytest -x -k total tests", "pytest -p no:cacheprovider --cov --cov-report=term-missing"],
        ["pytest -p plugin", "pytest ../other", "pytest --cov-report=html:/opt/x", "pytest --basetemp=src"],
    ),
    (
        "uv run pytest",
        ["uv run --frozen pytest -x"],
        ["uv run python x.py", "uv run --with other pytest", "uv run --project ../other pytest"],
    ),
    ("ruff format --check .", ["ruff format --check src"], ["ruff format src"]),
    ("ruff check .", ["ruff check --select I src"], ["ruff check --fix .", "ruff check --add-noqa ."]),
    (
        "coverage run -m pytest",
        ["coverage run -m pytest -q tests"],
        ["coverage run -m http.server", "coverage run x.py"],
    ),
    (
        "python -m unittest discover",
        ["python -m unittest discover -s src -v"],
        ["python -m unittest discover -s /tmp/other"],
    ),
    (
        "python manage.py makemigrations --check",
        ["python manage.py makemigrations --check orders"],
        ["python manage.py makemigrations", "python manage.py migrate"],
    ),
    ("python report.py", ["python report.py 2>&1 | tail"], ["python report.py --send", "python other.py"]),
    # Go
    (
        "go test ./...",
        ["go test -run Cart -count=1 ./src"],
        ["go test -exec ./x ./...", "go test -fuzz Cart ./src", "go test -o src/x ./src"],
    ),
    ("go test -list Cart ./...", ["go test -list Order ./src"], ["go test ./..."]),
    ("go run ./src", ["go run ./src 2>&1 | tail"], ["go run ./src -C src", "go run ./other"]),
    # Rust
    (
        "cargo test",
        ["cargo test -p parser lexer -- --nocapture"],
        ["cargo test -- --ignored", "cargo test --config x.toml"],
    ),
    (
        "cargo clippy",
        ["cargo clippy --all-targets -- -D warnings"],
        ["cargo clippy --fix", "cargo clippy -- -C linker=x"],
    ),
    ("cargo fmt --check", ["cargo fmt --all -- --check"], ["cargo fmt"]),
    (
        "cargo +nightly fmt --check",
        ["cargo +nightly fmt --all --check"],
        ["cargo +nightly fmt", "cargo +beta fmt --check"],
    ),
    ("cargo insta test", ["cargo insta test -p parser"], ["cargo insta test --accept"]),
    ("rustc --explain E0502", ["rustc --explain E0277"], ["rustc src/main.rs"]),
    # Java
    (
        "mvn test",
        ["mvn -q test -Dtest=CartTest -pl core -am"],
        [
            "mvn test install",
            "mvn test -Pproduction",
            "mvn test -f ../other/pom.xml",
            "mvn test -DargLine=-javaagent:x.jar",
        ],
    ),
    (
        "mvn package spring-boot:run -pl web",
        ["mvn -q package spring-boot:run -pl web"],
        ["mvn package spring-boot:run -pl billing"],
    ),
    ("mvn spotless:check", ["mvn spotless:check -pl core"], ["mvn spotless:apply"]),
    (
        "./gradlew test",
        ["./gradlew test --tests '*Cart*' --info"],
        [
            "./gradlew test bootRun",
            "./gradlew test -I x.gradle",
            "./gradlew test --scan",
            "./gradlew -p ../other test",
        ],
    ),
    ("javac -d out src/A.java", ["javac -d out src/B.java"], ["javac src/A.java"]),
    ("jar tf app.jar", ["jar tf src/lib.jar"], ["jar xf app.jar"]),
    # Tasks, containers and clouds
    ("make test", ["make -j8 test"], ["make test install", "make test CC=./x"]),
    (
        "docker compose stop web",
        ["docker compose stop -t 5 web"],
        ["docker compose stop", "docker compose stop db"],
    ),
    ("docker compose config -q", ["docker compose --ansi never config -q"], ["docker compose config"]),
    ("docker ps", ["docker ps -a"], ["docker -H ssh://web ps"]),
    (
        "kubectl get pods",
        ["kubectl get deploy -o wide"],
        ["kubectl get pods --context prod", "kubectl get secrets"],
    ),
    ("terraform plan", ["terraform plan -no-color"], ["terraform apply", "terraform -chdir=../other plan"]),
    ("aws s3 ls", ["aws s3 ls --recursive"], ["aws s3 ls --profile prod"]),
]


@pytest.fixture
def project(home):
    folder = home / "shop"
    init(folder)
    (folder / "src").mkdir()
    return str(folder)


@pytest.mark.parametrize(("granted", "covered", "carded"), GRANTS, ids=[row[0] for row in GRANTS])
def test_a_default_grant_covers_variations_and_nothing_else(granted, covered, carded, project):
    grant = rules.default_grant([], shell_query(granted, project, project), now=0)
    saved = [replace(rule, id=str(number)) for number, rule in enumerate(grant)]

    def passes(line):
        return bool(rules.decide(saved, shell_query(line, project, project), now=0))

    assert [line for line in (granted, *covered, *carded) if passes(line)] == [granted, *covered]
