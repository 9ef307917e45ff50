//! What counts as a secret, and which settings are refused.

use redraft::{Code, Squash};

use crate::{
    observed::sh,
    support::{Repo, code, token},
};

#[test]
fn well_known_files_and_their_backups_are_secret() {
    let names = ".envrc prod.env .ENV.Local .netrc _netrc .pypirc .git-credentials .dev.vars .dev.vars.staging .pgpass \
        id_rsa keys/id_ed25519_work .aws/credentials .kube/config config/master.key client.p12 .envrc~ .netrc.bak \
        .prod.env.swp #.pypirc# prod.env.orig id_rsa.old .netrc.~2~ vault/unseal vault.yml vault.yml~";
    let repo = Repo::with(&[("redraft.toml", "paths.secret = ['vault/', 'vault.yml']\n")]);
    for name in names.split(' ') {
        repo.put(name, "plum-otter\n");
        assert_eq!(repo.session().read(name).unwrap_err().rule(), Some("secret"), "{name}");
    }
    sh(&repo, "ls");
    repo.session().checkpoint().unwrap();
    assert!(!repo.git_holds("plum-otter"));
    for name in
        "id_rsa.pub id_rsa_parser.py env.py environment .envoy src/config credentials.rs .npmrc a.env.ts".split(' ')
    {
        assert_eq!(repo.session().create(name, "x\n").unwrap().changes[0].private, None, "{name}");
    }
}

#[test]
fn a_password_in_a_url_or_an_npm_setting_is_a_credential_and_a_placeholder_is_not() {
    let session = Repo::new();
    let rule = |text: &str| {
        session.session().with_dry_run().create("new", text).err().map(|error| error.rule().unwrap().to_owned())
    };
    for text in [
        "postgres://admin:hunter2pw@db/prod",
        "url = \"redis://:s3cr%40t@10.0.0.1:6379\"",
        "//registry.example.org/:_authToken=0a1b-plum\r\n",
        "\0//registry.example.org/:_authToken=0a1b-plum\0",
        "_auth = cGx1bTpvdHRlcg==\n",
        "  npmAuthToken: \"0a1b-plum\"\n",
    ] {
        assert_eq!(rule(text).as_deref(), Some("credential"), "{text}");
    }
    for text in [
        "postgres://user:password@localhost postgres://postgres:postgres@db mysql://root:YOUR_DB_PASSWORD@db",
        "https://x:${TOKEN}@host f\"amqp://{user}:{key}@host\" ftp://%s:%s@host https://me:<token>@host",
        "ssh://git@host:22/repo http://host:8080?mail=a@b.example https://host/css?family=Inter:wght@400",
        "//registry.example.org/:_authToken=${NPM_TOKEN}\n_password = settings.password\n_auth = make_auth2(user)\n",
    ] {
        assert_eq!(rule(text), None, "{text}");
    }
}

#[test]
fn a_template_is_ordinary_unless_it_holds_a_credential() {
    let template = "URL=postgres://user:password@localhost/app\n";
    let repo = Repo::with(&[
        (".env.example", template),
        ("sample.env", &token()),
        (".npmrc", "//host/:_authToken=0a1b2c3d\n"),
        (".env", "A=1\n"),
    ]);
    let session = repo.session();
    session.replace(".env.example", "URL", "B=\nURL").unwrap();
    sh(&repo, "sed s/app/test/ .env.example > .env.test.sample");
    for name in ["sample.env", ".npmrc", ".env"] {
        assert_eq!(
            (code(session.read(name)), code(session.write(name, ""))),
            (Code::ApprovalRequired, Code::ApprovalRequired)
        );
    }
    assert_eq!(session.squash(Squash::new()).unwrap().changes.len(), 2);
    assert_eq!(repo.status(), "");
}

#[test]
fn a_setting_that_cannot_be_read_exactly_or_can_never_match_names_its_cause() {
    let repo = Repo::new();
    let absolute = format!("paths.deny = ['{}/keys']", repo.root.display());
    let utf_16: Vec<u8> = "paths.deny = []".bytes().flat_map(|byte| [byte, 0]).collect();
    let content = |rest: &str| format!("[[content]]\nmessage = 'No'\n{rest}").into_bytes();
    let cases: [(Vec<u8>, &str); 13] = [
        (b"\n\npaths.deny = ['cl\xe9s/']".into(), "line 3: its encoding is not UTF-8"),
        (utf_16, "encoding"),
        ("paths.deny = ['cl\u{fffd}s/']".into(), "wrong encoding"),
        ("paths.deny = ['../keys']".into(), "never match"),
        ("paths.secret = ['a//b']".into(), "never match"),
        ("paths.ask = ['~/.ssh']".into(), "never match"),
        (r#"paths.deny = ["keys\new"]"#.into(), "control character"),
        (absolute.into(), "from this file's folder"),
        (content("pattern = 'eval('"), "unclosed group"),
        (content(r"pattern = 'a\nb'"), "never match"),
        (content("pattern = '$HOME'"), "never match"),
        (content(r#"pattern = "\beval""#), "single quotes"),
        (content("pattern = 'a'\npaths = []"), "never match"),
    ];
    for (text, cause) in cases {
        repo.put("redraft.toml", text);
        let error = repo.session().create("new", "").unwrap_err();
        assert!(error.code() == Code::InvalidInput && error.message().contains(cause), "{cause}: {error}");
    }
    std::fs::remove_file(repo.path("redraft.toml")).unwrap();
    std::os::unix::fs::symlink("gone.toml", repo.path("redraft.toml")).unwrap();
    assert!(repo.session().read("a.txt").unwrap_err().message().contains("link to nothing"));
}
