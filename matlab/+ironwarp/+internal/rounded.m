function formula = rounded(formula, has_fractions)
%ROUNDED A formula in f64 for an unsigned result, with halves rounded up as MATLAB does, and not to even.
%   Adding the double just below one half and dropping the fraction rounds every double of 0 or more correctly.
if has_fractions
    formula = ['floor(' formula ' + 0.49999999999999994)'];
end
end
