//! An outside bound pays for every choice, also in a reader that lacks its theorem.

use nonvac_bounds::*;

/// Hoeffding's inequality, whose value has a closed form.
struct Hoeffding {
    loss: f64,
}

impl Theorem for Hoeffding {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("the mean", 0.05).into_inner();
        vec![(Term::Errors, self.loss), (Term::Confidence, hoeffding(self.loss, delta))]
    }

    fn measurements(&self) -> Vec<(&'static str, f64)> {
        vec![("loss", self.loss), ("kl", f64::INFINITY)]
    }
}

fn hoeffding(loss: f64, delta: f64) -> f64 {
    loss + (-delta.ln() / 2000.0).sqrt()
}

fn certify(theorem: &dyn Theorem, unseen: Unseen, confidence: Option<f64>) -> Result<Certificate, String> {
    let declaration = Declaration::new("mine", 1, Subject::Net, Reference::Prefix).assuming("smooth");
    let certificate = Evidence::outside(declaration, theorem, unseen, confidence)?.certify_at(confidence);
    Ok(serde_json::from_str(&serde_json::to_string(&certificate).unwrap()).unwrap())
}

#[track_caller]
fn assert_just_above(bound: f64, exact: f64) {
    assert!((0.0..1e-12).contains(&(bound - exact)), "{bound} against {exact}");
}

#[test]
fn a_stored_bound_pays_for_its_prior_its_confidence_and_any_later_choice() {
    for (confidence, delta) in [(None, 0.05), (Some(0.999), 0.001), (Some(0.3), 0.7)] {
        let certificate = certify(&Hoeffding { loss: 0.1 }, Unseen::new(1000, 7), confidence).unwrap();
        assert_just_above(certificate.bound, hoeffding(0.1, delta / 7.0));
        assert!((certificate.confidence - (1.0 - delta)).abs() < 1e-15);
        for (compared, paid) in [(1, 1.0), (2, 2.0), (3, 4.0), (1024, 1024.0), (1025, 2048.0)] {
            assert_just_above(certificate.among(compared), hoeffding(0.1, delta / 7.0 / paid));
        }
        assert_eq!(certificate.among((1 << 32) + 1), 1.0);
        assert_eq!(certificate.assumes, [AUTHORS_THEOREM, "smooth"]);
        assert_eq!(certificate.kl(), Some(f64::MAX));
        let kind = Kind::outside("mine").unwrap();
        assert_eq!(certificate.mismatch(kind, confidence, &[]), None);
        assert_eq!(certificate.mismatch(kind, Some(0.9999), &[]), Some("bound"));
        assert_eq!(certificate.mismatch(Kind::Scout, confidence, &[]), Some("theorem"));
    }
}

#[test]
fn around_a_twin_the_unsure_rows_count_as_errors() {
    let strata = Strata { held_out: 1000, unsure: 0, threshold: 1.0, choices: 8 };
    let certificate = certify(&Hoeffding { loss: 0.1 }, Unseen::sure(strata), None).unwrap();
    let unsure = 1.0 - (0.02_f64 / 8.0).powf(1e-3);
    assert_just_above(certificate.bound, unsure + (1.0 - unsure) * hoeffding(0.1, 0.05 / 8.0));
    assert!((certificate.confidence - 0.93).abs() < 1e-15);
}

struct Careless(fn(&mut Ledger) -> Stages);

impl Theorem for Careless {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        self.0(ledger)
    }
}

#[test]
fn a_careless_theorem_is_refused_or_vacuous() {
    let strata = Strata { held_out: 1000, unsure: 10, threshold: 1.0, choices: 1 };
    for unseen in [Unseen::new(1000, 1), Unseen::sure(strata)] {
        let bound = |stages| certify(&Careless(stages), unseen, None).map(|certificate| certificate.bound);
        assert!(bound(|_| vec![(Term::Errors, 0.1)]).unwrap_err().contains("at least one δ"));
        assert!(bound(|ledger| vec![(Term::Errors, ledger.spend("", 1.5).into_inner())]).is_err());
        let unused = bound(|ledger| (ledger.spend("", 0.05), vec![(Term::Errors, 0.1)]).1);
        assert!(unused.unwrap_err().contains("ignores the δ"));
        assert_eq!(bound(|ledger| (ledger.spend("", 0.05), Vec::new()).1), Ok(1.0));
        assert_eq!(bound(|ledger| vec![(Term::Errors, -ledger.spend("", 0.05).into_inner())]), Ok(1.0));
        assert_eq!(certify(&Hoeffding { loss: f64::NAN }, unseen, None).unwrap().bound, 1.0);
    }
}

#[test]
fn an_outside_name_is_plain_and_not_a_built_in_one() {
    for name in ["", "Mine", "a b", "a,b", "<b>", "tangent", "gibbs", &"a".repeat(33)] {
        assert!(Kind::outside(name).is_err(), "{name}");
    }
    let mine = Kind::outside("my-bound_2").unwrap();
    assert_eq!(serde_json::from_str::<Vec<Kind>>(r#"["my-bound_2", "twin"]"#).unwrap(), [mine, Kind::Twin]);
    assert_eq!(Kind::in_shown_order([mine, Kind::Full, Kind::Tangent, mine]), [Kind::Tangent, Kind::Full, mine]);
}
