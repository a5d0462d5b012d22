//! Numbers that keep their spelling, and the two ways in which Java respells them.

/// A number as it was written. Two are equal if they are spelled alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(Box<str>);

pub(super) const NON_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

impl Number {
    pub(super) fn spelled(spelling: impl Into<Box<str>>) -> Self {
        Self(spelling.into())
    }

    pub(super) fn non_finite(word: &str) -> Option<Self> {
        NON_FINITE.contains(&word).then(|| Self::spelled(word))
    }

    /// The spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it has neither a fraction nor an exponent.
    pub fn is_integer(&self) -> bool {
        self.0.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
    }

    /// The exact value, if it is written as an integer and fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// The nearest double.
    pub fn as_f64(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }

    pub(super) fn to_serde(&self) -> serde_json::Value {
        match (self.as_i64(), self.0.parse::<u64>(), self.as_f64()) {
            (Some(signed), ..) => signed.into(),
            (_, Ok(unsigned), _) => unsigned.into(),
            (.., double) if double.is_finite() => double.into(),
            _ => self.as_str().into(),
        }
    }

    /// A double as Java's `Double.toString` spells it: `1.5`, `1000.0`, `1.0E10`.
    pub(crate) fn java_double(value: f64) -> Self {
        Self::java_floating(value, &format!("{value}"), &format!("{value:E}"))
    }

    /// A float as Java's `Float.toString` spells it.
    pub fn java_float(value: f32) -> Self {
        Self::java_floating(value.into(), &format!("{value}"), &format!("{value:E}"))
    }

    fn java_floating(value: f64, plain: &str, scientific: &str) -> Self {
        let with_point = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
        Self::spelled(match scientific.split_once('E') {
            None => plain.replace("inf", "Infinity"),
            Some(_) if value == 0.0 || (1e-3..1e7).contains(&value.abs()) => with_point(plain),
            Some((digits, exponent)) => format!("{}E{exponent}", with_point(digits)),
        })
    }

    /// The spelling after Java has read it as an integer or else as a double: `1.50` gives `1.5`.
    #[must_use]
    pub fn through_java_double(&self) -> Self {
        if self.is_integer() { self.through_java_decimal() } else { Self::java_double(self.as_f64()) }
    }

    /// The spelling after Java has read it as a `BigDecimal`: `1.50` stays, and `1e3` gives `1E+3`.
    #[must_use]
    pub fn through_java_decimal(&self) -> Self {
        let Some((negative, digits, exponent)) = self.decimal_parts() else { return self.clone() };
        let sign = if negative { "-" } else { "" };
        let before_point = digits.len() as i64 + exponent;
        let (first, rest) = digits.split_at(1);
        Self::spelled(match exponent {
            0 => format!("{sign}{digits}"),
            ..0 if before_point > 0 => {
                let (whole, fraction) = digits.split_at(before_point as usize);
                format!("{sign}{whole}.{fraction}")
            }
            ..0 if before_point > -6 => format!("{sign}0.{}{digits}", "0".repeat(-before_point as usize)),
            _ => format!("{sign}{first}{}{rest}E{:+}", if rest.is_empty() { "" } else { "." }, before_point - 1),
        })
    }

    /// One spelling for all those of the same value: `1.0` and `10e-1` give `1`.
    #[must_use]
    pub fn shortest(&self) -> Self {
        let Some((negative, digits, exponent)) = self.decimal_parts() else { return self.clone() };
        let (sign, significant) = (if negative { "-" } else { "" }, digits.trim_end_matches('0'));
        match exponent + (digits.len() - significant.len()) as i64 {
            _ if significant.is_empty() => Self::spelled("0"),
            zeros @ 0..=20 => Self::spelled(format!("{sign}{significant}{}", "0".repeat(zeros as usize))),
            exponent => Self::spelled(format!("{sign}{significant}e{exponent}")).through_java_decimal(),
        }
    }

    /// Whether it is below zero, its digits without leading zeros, and the power of ten that multiplies them.
    ///
    /// `None` if it is not finite, or its exponent exceeds 32 bits.
    fn decimal_parts(&self) -> Option<(bool, String, i64)> {
        if NON_FINITE.contains(&self.as_str()) {
            return None;
        }
        let magnitude = self.0.trim_start_matches('-');
        let (mantissa, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        Some(match format!("{whole}{fraction}").trim_start_matches('0') {
            "" => (false, "0".to_owned(), exponent),
            digits => (self.0.starts_with('-'), digits.to_owned(), exponent),
        })
    }
}
