function plan = reduction(shape, options, words)
%REDUCTION Reads the options of a reduction for an array of size SHAPE. WORDS are those it alone takes.
%   reduced  For each dimension, whether it is reduced.
%   all      Whether 'all' was given.
%   vecdim   Whether several dimensions were listed.
%   nan      'omit', 'include' or ''.
%   word     The one of WORDS that was given, or ''.
plan = struct('reduced', [], 'all', false, 'vecdim', false, 'nan', '', 'word', '');
nan_words = {'omitnan', 'includenan', 'omitmissing', 'includemissing'};
for i = 1:numel(options)
    if i == 1 && ~ironwarp.internal.is_text(options{1})
        dims = ironwarp.internal.dimensions(options{1});
        if numel(unique(dims)) < numel(dims)
            error('ironwarp:invalidArgument', 'the dimensions %s name one twice', mat2str(dims));
        end
        plan.reduced = ismember(1:numel(shape), dims);
        plan.vecdim = numel(dims) > 1;
        continue
    end
    word = ironwarp.internal.choose(options{i}, [{'all'}, nan_words, words], 'an option');
    if strcmp(word, 'all')
        plan = set_once(plan, 'reduced', true(size(shape)), word);
        plan.all = true;
    elseif any(strcmp(word, nan_words))
        plan = set_once(plan, 'nan', regexprep(word, 'nan|missing', ''), word);
    else
        plan = set_once(plan, 'word', word, word);
    end
end
if isempty(plan.reduced)
    % The matrix [] is reduced as a whole.
    plan.reduced = (shape ~= 1 & cumsum(shape ~= 1) == 1) | isequal(shape, [0 0]);
end
end

function plan = set_once(plan, field, value, word)
if ~isempty(plan.(field))
    error('ironwarp:invalidArgument', '''%s'' conflicts with an earlier argument', word);
end
plan.(field) = value;
end
